"""The daily job: follow, discover, crawl, judge, publish."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import update
from sqlmodel import col, select

from skilldesk.crawler import crawl, follow
from skilldesk.crawler.discover import discover
from skilldesk.crawler.github import GitHub
from skilldesk.crawler.report import CrawlReport
from skilldesk.daily import schedule
from skilldesk.daily.summary import post_summary
from skilldesk.errors import SkilldeskError
from skilldesk.export.folder import refresh_team_export
from skilldesk.git.remote import require_git
from skilldesk.judge.prepare import prepare
from skilldesk.judge.run import JudgeReport, judge
from skilldesk.progress import Progress, quietly
from skilldesk.queue.shortlist import shortlist
from skilldesk.registry import usage
from skilldesk.registry.publish import publish
from skilldesk.store.desk import Desk
from skilldesk.store.leases import is_held, lease
from skilldesk.store.tables import Run, now

_LEASE = "daily run"
_MOST_KEPT = 500


def run_daily(
    desk: Desk, progress: Progress = quietly, sources: Sequence[str] = (), *, search: bool = True, if_due: bool = False
) -> Run | None:
    """With sources, only those are crawled. None if it was to run only when due, and was not."""
    with lease(desk, _LEASE, "A run is already under way. Wait for it to finish."):
        with desk.db.write() as session:
            session.exec(update(Run).where(col(Run.status) == "running").values(status="interrupted"))
        if if_due and next_run(desk, search=search) > now():
            return None
        with _recorded(desk, progress, daily=search and not sources) as (run, progress):
            crawled, judged = CrawlReport(), JudgeReport()
            try:
                if sources:
                    crawled = crawl.crawl_named(desk, sources, progress)
                else:
                    _crawl_all(desk, crawled, progress, search)
                judged = judge_anywhere(desk, progress)
                usage.collect(desk)
                notices = refresh_team_export(desk, progress) + publish(desk, progress)
            except SkilldeskError as error:
                judged.error, notices = str(error), []
            run.report = _report(crawled, judged, notices) | {"shortlist": len(shortlist(desk))}
            is_partial = crawled.partial or bool(judged.error)
            run.status = (
                "failed"
                if (crawled.failed or judged.error) and not crawled.sources
                else "partial"
                if is_partial
                else "done"
            )
            if problem := post_summary(desk, run):
                run.report |= {"notices": [*notices, problem]}
        return run


def _report(crawled: CrawlReport, judged: JudgeReport, notices: list[str]) -> dict[str, Any]:
    counts = {"skipped_count": len(crawled.skipped), "failed_count": len(crawled.failed)}
    return asdict(crawled) | counts | {"judge": judged.as_json(), "notices": notices}


@contextmanager
def _recorded(desk: Desk, progress: Progress, *, daily: bool) -> Iterator[tuple[Run, Progress]]:
    run, saved_at, stage = Run(daily=daily, progress="Starting"), 0.0, ""
    with desk.db.write() as session:
        session.add(run)

    def save(**values: Any) -> None:
        with desk.db.write() as session:
            session.exec(update(Run).where(col(Run.id) == run.id).values(**values))

    def record_progress(text: str) -> None:
        nonlocal saved_at, stage
        progress(text)
        if time.monotonic() - saved_at > 1 or text.partition(" ")[0] != stage:
            saved_at, stage = time.monotonic(), text.partition(" ")[0]
            save(progress=text)

    try:
        yield run, record_progress
    finally:
        run.status, run.finished = "interrupted" if run.status == "running" else run.status, now()
        # The stored report is a summary; every skip stays on record with its source.
        kept = {key: value[:_MOST_KEPT] if isinstance(value, list) else value for key, value in run.report.items()}
        save(status=run.status, finished=run.finished, progress="", report=kept)


def _crawl_all(desk: Desk, report: CrawlReport, progress: Progress, search: bool) -> None:
    require_git()
    github = GitHub(desk)
    search = search and desk.settings.github.search
    is_reachable = not search or follow.watch_defaults(desk, github, report)
    _crawl_followed(desk, github, "watched", report, progress)
    # A first run then has something to review while it searches.
    prepare(desk, progress)
    if search and is_reachable:
        discover(desk, github, report, progress)
    if is_reachable:
        _crawl_followed(desk, github, "discovered", report, progress)
    crawl.tidy(desk)


def _crawl_followed(desk: Desk, github: GitHub, standing: str, report: CrawlReport, progress: Progress) -> None:
    due = follow.poll(desk, github, follow.followed(desk, standing), report, progress)

    def take(result: dict[str, Any]) -> bool:
        report.add(CrawlReport(**result))
        # Watched folders and git URLs do not depend on GitHub's limits.
        return standing == "watched" or not result["partial"]

    if workers := _workers(desk):
        due = workers.share_out(desk, "crawl", due, take, progress)
    for done, number in enumerate(due):
        progress(f"Crawling {standing} sources: {done:,} of {len(due):,}")
        if not take(asdict(crawl.crawl_source(desk, github, number, progress))):
            break


def judge_anywhere(desk: Desk, progress: Progress) -> JudgeReport:
    """On the workers when there are any, and otherwise here."""
    workers = _workers(desk)
    return judge(desk, progress, workers and (lambda ids, take: workers.share_out(desk, "judge", ids, take, progress)))


def _workers(desk: Desk) -> Any:
    if desk.db.is_postgres:
        with suppress(ImportError):
            from skilldesk.daily import workers

            return workers if workers.any_alive(desk) else None
    return None


def recent_runs(desk: Desk, count: int = 30) -> list[Run]:
    """Newest first. One whose process has died shows as interrupted."""
    with desk.db.read() as session:
        runs = list(session.exec(select(Run).order_by(col(Run.id).desc()).limit(count)))
        is_alive = is_held(session, _LEASE)
    for run in runs:
        if run.status == "running" and not is_alive:
            run.status = "interrupted"
    return runs


def next_run(desk: Desk, *, search: bool = True) -> datetime:
    runs = [(run.started, run.status) for run in recent_runs(desk, 100) if run.daily or not search]
    return schedule.next_due(runs, now(), desk.settings.daily.at, desk.settings.daily.timezone)
