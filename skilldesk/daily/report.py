"""What a run did."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import TypeAdapter

from skilldesk.crawler.report import CrawlReport
from skilldesk.judge.report import JudgeReport
from skilldesk.queue.freshness import StaleEntry
from skilldesk.store.tables import Run
from skilldesk.store.vocabulary import RunStatus


@dataclass(frozen=True)
class StageError:
    stage: Literal["crawl", "judge", "publish", "retention"]
    reason: str


@dataclass
class RunReport(CrawlReport):
    # Of the whole lists, which are stored cut short.
    skipped_count: int = 0
    failed_count: int = 0
    judge: JudgeReport = field(default_factory=JudgeReport)
    errors: list[StageError] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    shortlist: int = 0
    let_go: int = 0
    # Entries that have gone stale since the run before.
    stale: list[StaleEntry] = field(default_factory=list)
    # A sentence for each.
    trials: list[str] = field(default_factory=list)
    # How many of the shortlist each judge scored. Those with no verdict are left out.
    scored_by: dict[str, int] = field(default_factory=dict)

    @property
    def status(self) -> RunStatus:
        # Without the model, the local judge's scores still give a shortlist.
        stages = {error.stage for error in self.errors}
        if "publish" in stages or ((self.failed or "crawl" in stages) and not self.sources):
            return RunStatus.FAILED
        return RunStatus.PARTIAL if self.partial or self.errors or self.judge.unanswered else RunStatus.DONE


def report_of(run: Run) -> RunReport:
    """Empty for a run that never ended."""
    report = TypeAdapter(RunReport).validate_python(run.report)
    # Format 1 kept only the judge's error.
    report.errors = report.errors or [StageError("judge", reason) for reason in [report.judge.error] if reason]
    return report
