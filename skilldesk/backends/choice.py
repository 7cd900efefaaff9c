"""Whether the settings name a model, and what it is called."""

from skilldesk.backends.access import access_for
from skilldesk.settings.keys import secret
from skilldesk.settings.load import JudgeSettings


def has_model(settings: JudgeSettings) -> bool:
    """Anthropic is the default, so it counts only with a key. Any other back end counts once it is selected."""
    return settings.backend != "anthropic" or bool(secret(access_for(settings).key_variable))


def model_label(settings: JudgeSettings) -> str:
    """Returns what verdicts and summaries call the model."""
    return settings.model if settings.backend == "anthropic" else f"{settings.backend}:{settings.model}"
