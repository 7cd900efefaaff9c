"""The daily job: follow, discover, crawl, judge, publish."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from typing import Literal, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from sqlalchemy import update
from sqlmodel import col, select

from skilldesk.crawler import crawl, follow
from skilldesk.crawler.discover import discover
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.report import CrawlReport
from skilldesk.crawler.scan import reopen_skipped
from skilldesk.crawler.suggestions import crawl_suggested
from skilldesk.daily import schedule
from skilldesk.daily.report import RunReport, StageError
from skilldesk.daily.summary import post_summary
from skilldesk.errors import SkilldeskError
from skilldesk.export.folder import refresh_exports
from skilldesk.fleet import usage
from skilldesk.git.remote import require_git
from skilldesk.health.retention import let_go
from skilldesk.judge.llm.stopping import require_running
from skilldesk.judge.prepare import prepare
from skilldesk.judge.report import Judged, JudgeReport
from skilldesk.judge.run import judge, tend_batches
from skilldesk.judge.trials.scheduled import try_the_top
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.freshness import newly_stale
from skilldesk.queue.suggested import awaiting_curator
from skilldesk.registry.alarms import unaccepted_secrets
from skilldesk.registry.publish import publish
from skilldesk.shortlist.today import shortlist
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.leases import is_held, lease
from skilldesk.store.tables import Run, now
from skilldesk.store.vocabulary import RunStatus, Standing
from skilldesk.text.display import Json, counted

_LEASE = "daily run"
_MOST_KEPT = 500
T = TypeVar("T")


def run_daily(
    desk: Desk, progress: Progress = quietly, sources: Sequence[str] = (), *, search: bool = True, if_due: bool = False
) -> Run | None:
    """With sources, only those are crawled. None if it was to run only when due, and was not."""
    with lease(desk.db, _LEASE, "A run is already under way. Wait for it to finish."):
        with desk.db.write() as session:
            session.exec(update(Run).where(col(Run.status) == RunStatus.RUNNING).values(status=RunStatus.INTERRUPTED))
        if if_due and next_run(desk, search=search) > now():
            tend_batches(desk)
            return None
        with _recorded(desk.db, progress, daily=search and not sources) as (run, progress):
            report = _stages(desk, progress, sources, search)
            run.status = report.status
            if problem := post_summary(desk, run.status, report):
                report.notices.append(problem)
            run.report = to_jsonable_python(report)
        return run


def _stages(desk: Desk, progress: Progress, sources: Sequence[str], search: bool) -> RunReport:
    """A stage that fails is recorded under its own name, and the later ones still do what they can."""
    report = RunReport()

    @contextmanager
    def stage(name: Literal["crawl", "judge", "publish", "retention"]) -> Iterator[None]:
        try:
            yield
        except (SkilldeskError, OSError) as error:
            report.errors.append(StageError(name, str(error)))
            report.judge.error = str(error) if name == "judge" else report.judge.error

    with stage("crawl"):
        if sources:
            report.add(crawl.crawl_named(desk, sources, progress))
        else:
            crawl_suggested(desk, progress)
            _crawl_all(desk, report, progress, search)
    with stage("judge"):
        report.judge = judge_anywhere(desk, progress, scheduled=True)
        if report.judge.error:
            raise SkilldeskError(report.judge.error)
        report.trials = try_the_top(desk, progress)
    # The run is then recorded as interrupted, and the next start resumes it.
    require_running()
    with stage("publish"):
        refresh_exports(desk, progress)
    with stage("publish"):
        usage.collect(desk)
        report.notices = publish(desk, progress)
    with stage("retention"):
        report.let_go = let_go(desk.db, desk.settings.retention, now())
    if waiting := awaiting_curator(desk.db):
        count = counted(len(waiting), "suggestion")
        report.notices.append(f"{count} cannot be read until you agree. See `skilldesk suggest --waiting`.")
    if leaking := unaccepted_secrets(desk.db):
        report.notices.append(f"What looks like a secret is served by {', '.join(leaking)}. See `skilldesk doctor`.")
    report.stale = newly_stale(desk.db)
    report.skipped_count, report.failed_count = len(report.skipped), len(report.failed)
    judges = [candidate.judged_by for candidate, _ in shortlist(desk)]
    report.shortlist, report.scored_by = len(judges), dict(Counter(filter(None, judges)))
    return report


@contextmanager
def _recorded(db: Database, progress: Progress, *, daily: bool) -> Iterator[tuple[Run, Progress]]:
    run, saved_at, stage = Run(daily=daily, progress="Starting"), 0.0, ""
    with db.write() as session:
        session.add(run)

    def save(**values: Json | datetime) -> None:
        with db.write() as session:
            session.exec(update(Run).where(col(Run.id) == run.id).values(**values))

    def record_progress(step: Count | str) -> None:
        nonlocal saved_at, stage
        progress(step)
        verb = str(step).partition(" ")[0]
        if time.monotonic() - saved_at > 1 or verb != stage:
            saved_at = time.monotonic()
            stage = verb
            save(progress=str(step))

    try:
        yield run, record_progress
    finally:
        run.status, run.finished = RunStatus.INTERRUPTED if run.status == RunStatus.RUNNING else run.status, now()
        # The stored report is a summary; every skip stays on record with its source.
        kept = {key: value[:_MOST_KEPT] if isinstance(value, list) else value for key, value in run.report.items()}
        save(status=run.status, finished=run.finished, progress="", report=kept)


def _crawl_all(desk: Desk, report: CrawlReport, progress: Progress, search: bool) -> None:
    require_git()
    reopen_skipped(desk.db, desk.settings.limits)
    github = GitHubApi(desk.db, desk.settings.github)
    search = search and desk.settings.github.search
    is_reachable = not search or follow.watch_defaults(desk, github, report)
    follow.watch_admitted(desk.db)
    _crawl_followed(desk, github, Standing.WATCHED, report, progress)
    # A first run then has something to review while it searches.
    prepare(desk, progress)
    if search and is_reachable:
        discover(desk, github, report, progress)
    if is_reachable:
        _crawl_followed(desk, github, Standing.DISCOVERED, report, progress)
    crawl.tidy(desk)


def _crawl_followed(desk: Desk, github: GitHubApi, standing: Standing, report: CrawlReport, progress: Progress) -> None:
    due = follow.poll(desk.db, github, follow.followed(desk, standing), report, progress)

    def take(result: CrawlReport) -> bool:
        report.add(result)
        # Watched folders and git URLs do not depend on GitHub's limits.
        return standing == Standing.WATCHED or not result.partial

    due = _share_out(desk, "crawl", CrawlReport, due, take, progress)
    for done, number in enumerate(due):
        progress(Count(f"Crawling {standing} sources", done, len(due)))
        if not take(crawl.crawl_source(desk, github, number, progress)):
            break


def judge_anywhere(desk: Desk, progress: Progress, *, scheduled: bool = False) -> JudgeReport:
    """On the workers when there are any, and otherwise here."""
    return judge(
        desk, progress, lambda ids, take: _share_out(desk, "judge", Judged, ids, take, progress), scheduled=scheduled
    )


def _share_out(
    desk: Desk, kind: str, shape: type[T], ids: Sequence[int], take: Callable[[T], bool], progress: Progress
) -> list[int]:
    """The ids that are left to be done here."""
    if desk.db.is_postgres and find_spec("procrastinate"):
        from skilldesk.daily import workers

        if ids and workers.any_alive(desk.db):
            return workers.share_out(
                desk, kind, ids, lambda sent: take(TypeAdapter(shape).validate_python(sent)), progress
            )
    return list(ids)


def recent_runs(db: Database, count: int = 30) -> list[Run]:
    """Newest first. One whose process has died shows as interrupted."""
    with db.read() as session:
        runs = list(session.exec(select(Run).order_by(col(Run.id).desc()).limit(count)))
        is_alive = is_held(session, _LEASE)
    for run in runs:
        if run.status == RunStatus.RUNNING and not is_alive:
            run.status = RunStatus.INTERRUPTED
    return runs


def next_run(desk: Desk, *, search: bool = True) -> datetime:
    runs = [(run.started, run.status) for run in recent_runs(desk.db, 100) if run.daily or not search]
    return schedule.next_due(runs, now(), desk.settings.daily.at, desk.settings.daily.timezone)
