"""What judging did, and why the rest wait."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from skilldesk.queue.scores import LOCAL

# Each of these was followed by a request that the service did answer, so they may be the skills' own doing.
_MOST_FAILURES_IN_A_ROW = 20


@dataclass(frozen=True)
class Judged:
    """How one candidate fared."""

    id: int
    result: Literal["judged", "unjudged", "skipped", "over budget", "failed", "stopped"] = "skipped"
    reason: str = ""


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
        """Returns whether to go on."""
        self.judged += outcome.result == "judged"
        self.over_budget |= outcome.result == "over budget"
        if outcome.result in ("judged", "unjudged", "failed"):
            self.failures_in_a_row = self.failures_in_a_row + 1 if outcome.result == "failed" else 0
        if outcome.result in ("unjudged", "failed"):
            self.unjudged.append(outcome)
        if outcome.result == "stopped" or self.failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            self.error = self.error or outcome.reason
        return not self.must_stop

    def add_batch(self, outcomes: Sequence[Judged], cost: float) -> None:
        """What failed in a batch was free, and is no reason to stop."""
        self.judged += sum(outcome.result == "judged" for outcome in outcomes)
        self.unjudged += [outcome for outcome in outcomes if outcome.result != "judged"]
        self.cost += cost

    @property
    def must_stop(self) -> bool:
        return self.over_budget or bool(self.error)

    @property
    def unanswered(self) -> list[Judged]:
        return [outcome for outcome in self.unjudged if outcome.result == "failed"]

    def close(self, left: int, in_batches: int) -> None:
        if self.unanswered and not (self.judged or in_batches):
            self.error = self.error or self.unanswered[-1].reason
        self.left, self.in_batches = left, in_batches
        self.judged_by = self.model if self.judged or not (left or in_batches or self.unjudged) else LOCAL
        if not left:
            return
        if self.error:
            self.why_left = self.error
        elif self.over_budget:
            self.why_left = "The daily cap is reached (judge.daily_budget_usd)."
        else:
            self.why_left = "The next run tries them."

    @property
    def in_words(self) -> str:
        """Empty when no model was to judge."""
        # Reports from format 1 have no `model`.
        if (model := self.model or self.judged_by) == LOCAL:
            return ""
        words = f"{model} judged {self.judged:,} for ${self.cost:.4f}"
        if self.unjudged:
            words += f", and gave no verdict on {len(self.unjudged):,}"
        if self.in_batches:
            words += f"; {self.in_batches:,} are in a batch, which ends within a day"
        if self.set_aside_usd:
            words += f"; ${self.set_aside_usd:.4f} more is set aside for calls that may be charged"
        why = self.why_left or self.error or "The daily cap is reached." * self.over_budget
        return f"{words}. {self.left:,} still to judge. {why}".strip() if self.left else f"{words}."
