"""The closed set of intents, and the local guess at a request's."""

import json

from skilldesk.router import DATA
from skilldesk.settings.routing import RouterSettings

FOLLOW_UP = "follow-up"
OFF_TOPIC = "off-topic"
# The cosine that the nearest example needs, and by how much it must beat every other intent's.
_LEAST_SIMILARITY = 0.45
_LEAST_LEAD = 0.15


def intent_examples(options: RouterSettings) -> dict[str, list[str]]:
    """The team's own intents replace the packaged ones, except for the two that every set needs."""
    packaged: dict[str, list[str]] = json.loads((DATA / "intents.json").read_bytes())
    if not options.intents:
        return packaged
    own = {intent.lower(): examples for intent, examples in options.intents.items()}
    return {intent: packaged[intent] for intent in (FOLLOW_UP, OFF_TOPIC)} | own


def nearest_intent(intents: list[str], similarities: list[float]) -> str:
    """Returns the intent of the nearest example request, or '' when that is not clear."""
    ranked = sorted(zip(similarities, intents, strict=True), reverse=True)
    best, intent = ranked[0]
    rival = next((similarity for similarity, other in ranked if other != intent), 0.0)
    return intent if best >= _LEAST_SIMILARITY and best - rival >= _LEAST_LEAD else ""
