"""What the router knows about an entry, and what it answers. The hook loads this without ranking."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text.display import Json

# What `decided_by` holds when the request named an entry, or was "skip".
OVERRIDE = "override"


class Outcome(StrEnum):
    RUN = "run"
    ASK = "ask"
    NONE = "none"


@dataclass(frozen=True)
class IndexEntry(RoutedEntry):
    # Where the main file is. An entry of the register has it only once it is in an answer.
    path: str = ""


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    picks: list[str]
    confidence: float
    candidates: list[tuple[str, float]]
    decided_by: str
    why: str
    intent: str = ""
    question: str = ""

    @property
    def is_override(self) -> bool:
        return self.decided_by == OVERRIDE

    @classmethod
    def from_fields(cls, sent: dict[str, Any]) -> "Result":
        return cls(**_own_fields(cls, sent | {"outcome": Outcome(sent["outcome"])}))

    def as_json(self) -> dict[str, Json]:
        return vars(self) | {
            "confidence": round(self.confidence, 3),
            "candidates": [{"name": name, "score": round(score, 4)} for name, score in self.candidates],
        }


@dataclass(frozen=True)
class Answer:
    """A result with the entries that it picked."""

    result: Result
    # Each has the path or address of its main file.
    entries: list[IndexEntry]
    # Picks among the user's own skills are nobody else's business, and are not logged.
    is_teams: bool = True

    @classmethod
    def from_fields(cls, sent: dict[str, Any]) -> "Answer":
        entries = [IndexEntry(**_own_fields(IndexEntry, entry)) for entry in sent["entries"]]
        return cls(Result.from_fields(sent["result"]), entries, sent["is_teams"])


def _own_fields(record: type[Result | IndexEntry], sent: dict[str, Any]) -> dict[str, Any]:
    """A server that is upgraded first may send more fields than this program has."""
    return {name: sent[name] for name in sent if name in record.__dataclass_fields__}


def question(names: list[str]) -> str:
    return f"Do you want {', '.join(names[:-1])} or {names[-1]} for this?"
