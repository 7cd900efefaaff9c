"""What judging did, and why the rest wait."""

from dataclasses import dataclass, field
from enum import StrEnum

from skilldesk.queue.scores import LOCAL
from skilldesk.store.tables import Verdict

CAP_REACHED = "What is left of the daily cap (judge.daily_budget_usd) is less than the next call could cost."
# Each of these was followed by a request that the service did answer, so they may be the skills' own doing.
_MOST_FAILURES_IN_A_ROW = 20


class JudgeResult(StrEnum):
    JUDGED = "judged"
    # The model answered, but gave no verdict.
    UNJUDGED = "unjudged"
    # The service gave no answer for this candidate.
    FAILED = "failed"
    SKIPPED = "skipped"
    OVER_BUDGET = "over budget"
    # The service can answer for no candidate.
    STOPPED = "stopped"


@dataclass(frozen=True)
class Judged:
    """How one candidate fared."""

    id: int
    result: JudgeResult = JudgeResult.SKIPPED
    reason: str = ""

    @classmethod
    def by(cls, number: int, verdict: Verdict) -> "Judged":
        return cls(number, JudgeResult.UNJUDGED if verdict.failure else JudgeResult.JUDGED, verdict.failure)


@dataclass
class JudgeReport:
    # The model that was to judge, if any. It is `judged_by` too, unless there was work and it did none.
    model: str = ""
    judged_by: str = LOCAL
    examined: int = 0
    judged: int = 0
    unjudged: list[Judged] = field(default_factory=list)
    # How many still wait for the model, and why it stopped short of them.
    left: int = 0
    why_left: str = ""
    over_budget: bool = False
    error: str = ""
    cost: float = 0
    # Held against the cap for calls that may or may not have been charged.
    set_aside_usd: float = 0
    # Sent in batches that have not ended. They are not among those that are `left`.
    in_batches: int = 0
    # Not a field, so not in the JSON.
    failures_in_a_row = 0

    def add(self, outcome: Judged) -> bool:
        """Takes the outcome of a single call, and returns whether to go on."""
        match outcome.result:
            case JudgeResult.JUDGED | JudgeResult.UNJUDGED:
                self.count(outcome)
                self.failures_in_a_row = 0
            case JudgeResult.FAILED:
                self.count(outcome)
                self.failures_in_a_row += 1
                if self.failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                    self.stop(outcome.reason)
            case JudgeResult.STOPPED:
                self.stop(outcome.reason)
            case JudgeResult.OVER_BUDGET:
                self.over_budget = True
        return not self.must_stop

    def count(self, outcome: Judged) -> None:
        if outcome.result == JudgeResult.JUDGED:
            self.judged += 1
        else:
            self.unjudged.append(outcome)

    def stop(self, reason: str) -> None:
        """Keeps the first reason, since later ones usually follow from it."""
        self.error = self.error or reason

    @property
    def must_stop(self) -> bool:
        return self.over_budget or bool(self.error)

    @property
    def unanswered(self) -> list[Judged]:
        return [outcome for outcome in self.unjudged if outcome.result == JudgeResult.FAILED]

    def close(self, left: int, in_batches: int) -> None:
        self.left = left
        self.in_batches = in_batches
        if self.unanswered and not (self.judged or in_batches):
            self.stop(self.unanswered[-1].reason)
        if self.judged or not (left or in_batches or self.unjudged):
            self.judged_by = self.model
        if left:
            self.why_left = self.error or (CAP_REACHED if self.over_budget else "The next run tries them.")

    @property
    def in_words(self) -> str:
        """It is empty when no model was to judge."""
        if not self.model:
            return ""
        words = f"{self.model} judged {self.judged:,} for ${self.cost:.4f}"
        if self.unjudged:
            words += f", and gave no verdict on {len(self.unjudged):,}"
        if self.in_batches:
            words += f"; {self.in_batches:,} are in a batch, which ends within a day"
        if self.set_aside_usd:
            words += f"; ${self.set_aside_usd:.4f} more is set aside for calls that may be charged"
        if self.left:
            return f"{words}. {self.left:,} still to judge. {self.why_left}"
        return f"{words}."
