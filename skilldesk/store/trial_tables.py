"""The table of trials. They are evidence, and never changed."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Field

from skilldesk.store.columns import record, word
from skilldesk.store.tables import Numbered, now
from skilldesk.store.vocabulary import Conclusion, PairResult, TaskOrigin


@dataclass(frozen=True)
class AnswerPair:
    task: str
    origin: TaskOrigin
    with_skill: str
    # With no skill, or with the admitted version.
    baseline: str
    result: PairResult
    # Read and written, beyond the baseline's.
    extra_tokens: int


class Trial(Numbered, table=True):
    digest: str = Field(index=True)
    name: str
    # The admitted version's digest, where that was the baseline.
    against: str = ""
    model: str
    at: datetime = Field(default_factory=now)
    conclusion: Conclusion = word(Conclusion, Conclusion.CANNOT_TELL)
    # Why it cannot tell, or ended early.
    caveat: str = ""
    pairs: list[AnswerPair] = record(list[AnswerPair])
    cost: float = 0
