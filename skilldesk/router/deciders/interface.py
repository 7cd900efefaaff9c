from collections.abc import Callable
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.router.entry import IndexEntry
from skilldesk.settings.keys import secret
from skilldesk.settings.routing import RouterSettings


@dataclass(frozen=True)
class Question:
    request: str
    offered: list[IndexEntry]
    intents: list[str]
    opening: Callable[[str], str]


@dataclass(frozen=True)
class DeciderChoice:
    """Entries to run in order or, when unsure, to ask about. No names is a refusal of all."""

    names: list[str]
    confidence: float
    reason: str
    unsure: bool = False
    intent: str = ""
    # The model that chose, where the decider's name does not say.
    model: str = ""


Decider = Callable[[Question, RouterSettings], DeciderChoice]


def required_key(name: str) -> str:
    if key := secret(name):
        return key
    raise SkilldeskError(f"{name} is not set")
