from dataclasses import dataclass, field

from skilldesk.skills.findings import Skipped
from skilldesk.store.vocabulary import State


@dataclass(frozen=True)
class Failure:
    source: str
    reason: str


@dataclass(frozen=True)
class Pointed:
    """A candidate at the ref or in the folder that a person named."""

    id: int
    name: str
    state: State


@dataclass
class CrawlReport:
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    # How many sources were read, or seen to be unchanged.
    sources: int = 0
    # Whether a rate limit or an outage left work for the next run.
    partial: bool = False
    candidates: list[Pointed] = field(default_factory=list)

    def add(self, other: "CrawlReport") -> None:
        for name in ("new", "changed", "unchanged", "sources", "skipped", "candidates"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.failed += [failure for failure in other.failed if failure not in self.failed[-5:]]
        self.partial |= other.partial

    def fail(self, source: str, error: Exception) -> None:
        self.add(CrawlReport(failed=[Failure(source, str(error))]))
