"""What a run did."""

from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import TypeAdapter

from skilldesk.crawler.report import CrawlReport
from skilldesk.judge.report import JudgeReport
from skilldesk.queue.freshness import StaleEntry
from skilldesk.store.tables import Run
from skilldesk.store.vocabulary import RunStatus


class Stage(StrEnum):
    CRAWL = "crawl"
    JUDGE = "judge"
    PUBLISH = "publish"
    RETENTION = "retention"


@dataclass(frozen=True)
class StageError:
    stage: Stage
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
    # How many old candidates retention deleted.
    let_go: int = 0
    # Entries that have gone stale since the run before.
    stale: list[StaleEntry] = field(default_factory=list)
    # A sentence for each.
    trials: list[str] = field(default_factory=list)
    # How many of the shortlist each judge scored. Those with no verdict are left out.
    scored_by: dict[str, int] = field(default_factory=dict)

    @property
    def failures(self) -> int:
        """Of sources, and of whole stages."""
        return self.failed_count + len(self.errors)

    @property
    def status(self) -> RunStatus:
        # Without the model, the local judge's scores still give a shortlist.
        stages = {error.stage for error in self.errors}
        read_nothing = (self.failed or Stage.CRAWL in stages) and not self.sources
        if read_nothing or Stage.PUBLISH in stages:
            return RunStatus.FAILED
        declined_all = self.judge.unjudged and not self.judge.judged
        is_partial = self.partial or self.errors or self.judge.unanswered or declined_all
        return RunStatus.PARTIAL if is_partial else RunStatus.DONE


def report_of(run: Run) -> RunReport:
    """That of a run which never ended has only its counts of candidates and verdicts, and its cost."""
    return TypeAdapter(RunReport).validate_python(run.report)
