"""What the router knows about an entry, and what it answers. The hook loads this without ranking."""

from dataclasses import dataclass
from enum import StrEnum

from skilldesk.skills.entry import RoutedEntry
from skilldesk.text.display import Json


class Outcome(StrEnum):
    RUN = "run"
    ASK = "ask"
    NONE = "none"


@dataclass(frozen=True)
class IndexEntry(RoutedEntry):
    # Where the main file is, for an entry that is installed and not in the register.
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

    def as_json(self) -> dict[str, Json]:
        return {
            "outcome": self.outcome,
            "picks": self.picks,
            "confidence": round(self.confidence, 3),
            "candidates": [{"name": name, "score": round(score, 4)} for name, score in self.candidates],
            "decided_by": self.decided_by,
            "why": self.why,
            "intent": self.intent,
            "question": self.question,
        }


def question(names: list[str]) -> str:
    return f"Do you want {', '.join(names[:-1])} or {names[-1]} for this?"
