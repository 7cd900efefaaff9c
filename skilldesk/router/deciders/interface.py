"""What a decider is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass

from skilldesk.router.entry import IndexEntry
from skilldesk.settings.routing import RouterSettings

NOT_OFFERED = "it named an entry that was not offered"


@dataclass(frozen=True)
class Question:
    request: str
    offered: list[IndexEntry]
    intents: list[str]
    # Gives the first lines of an entry's text, by its name.
    opening: Callable[[str], str]
    options: RouterSettings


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


Decider = Callable[[Question], DeciderChoice]
