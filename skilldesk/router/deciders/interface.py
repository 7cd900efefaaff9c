from collections.abc import Callable
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.options import RouterOptions
from skilldesk.router.entry import IndexEntry
from skilldesk.settings import secret


@dataclass(frozen=True)
class Question:
    request: str
    offered: list[IndexEntry]
    intents: list[str]
    opening: Callable[[str], str]


@dataclass(frozen=True)
class Choice:
    """Entries to run in order or, when unsure, to ask about. No names is a refusal of all."""

    names: list[str]
    confidence: float
    reason: str
    unsure: bool = False
    intent: str = ""


Decider = Callable[[Question, RouterOptions], Choice]


def required_key(name: str) -> str:
    if key := secret(name):
        return key
    raise SkilldeskError(f"{name} is not set")
