"""Sharing crawling and judging among worker processes, through procrastinate on PostgreSQL."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import islice

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.schema import SchemaManager
from procrastinate.types import JSONDict
from sqlalchemy import delete, inspect, text
from sqlmodel import col, select

from skilldesk.backends.choice import has_model
from skilldesk.crawler.crawl import crawl_source
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.llm.stopping import STOPPING, stop_on_signals
from skilldesk.judge.report import Judged
from skilldesk.judge.run import judge_one
from skilldesk.progress import Count, Progress
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder
from skilldesk.store.markers import set_marker
from skilldesk.store.tables import Marker, now
from skilldesk.text.display import Json

_HEARTBEAT_SECONDS, _STALLED_SECONDS = 1, 8
# Jobs are handed out a few at a time, so that the cap or a rate limit stops the rest, in order of priority.
_AHEAD = 64
_OUTAGE = (ConnectorException, psycopg.OperationalError)


def _app(desk: Desk) -> procrastinate.App:
    address = desk.db.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    # It would warn of each attempt to reconnect.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=address, min_size=1, timeout=10))
    model_judge = cache(lambda: ModelJudge(desk))

    @app.task(name="job")
    def job(kind: str, number: int, ticket: str) -> None:
        result = (
            crawl_source(desk, GitHubApi(desk.db, desk.settings.github), number)
            if kind == "crawl"
            else judge_one(model_judge(), number)
        )
        # Only this worker is stopping. A job with no result is done by whoever handed it out.
        if STOPPING.is_set() and isinstance(result, Judged) and result.result == "stopped":
            return
        # procrastinate logs what a job returns, but does not keep it.
        desk.db.write_through_outage(lambda session: set_marker(session, f"{ticket}:{number}", result))

    return app


def work(desk: Desk, tell: Callable[[str], None]) -> None:
    """Until a signal stops it."""
    if not desk.db.is_postgres:
        raise SkilldeskError("Workers share a PostgreSQL database. Set database_url.")
    with desk.db.write() as session:
        if not inspect(session.connection()).has_table("procrastinate_jobs"):
            session.connection().exec_driver_sql(SchemaManager.get_schema(), execution_options={"no_parameters": True})
    if has_model(desk.settings.judge):
        # It takes seconds, which the first jobs would otherwise spend with money set aside.
        import anthropic  # noqa: F401

    log = logging.StreamHandler()
    log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], (*_OUTAGE, DatabaseFailed))))
    logging.basicConfig(level=logging.ERROR, handlers=[log])
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_work(desk, tell))


async def _work(desk: Desk, tell: Callable[[str], None]) -> None:
    # procrastinate returns alike on a signal and on a lost connection, so the signals are handled here.
    this = asyncio.current_task()
    assert this
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, this.cancel)
    stop_on_signals()
    while True:
        with suppress(*_OUTAGE):
            async with _app(desk).open_async() as app:
                await app.run_worker_async(
                    queues=["crawl", "judge"] if has_model(desk.settings.judge) else ["crawl"],
                    concurrency=desk.settings.judge.concurrency,
                    delete_jobs="always",
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=_HEARTBEAT_SECONDS,
                    stalled_worker_timeout=_STALLED_SECONDS * 10,
                    install_signal_handlers=False,
                )
        if this.cancelling():
            return
        tell("The database cannot be reached. Trying again.")
        await asyncio.sleep(1)


def any_alive(db: Database) -> bool:
    alive = text("SELECT 1 FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => :seconds)")
    with db.read() as session:
        connection = session.connection()
        is_set_up = inspect(connection).has_table("procrastinate_workers")
        return is_set_up and connection.execute(alive, {"seconds": _STALLED_SECONDS}).first() is not None


def share_out(desk: Desk, kind: str, ids: Sequence[int], take: Callable[[Json], bool], progress: Progress) -> list[int]:
    """Give each result to `take`, until that returns False. Returns the ids that no worker did, to be done here."""
    left, going = dict.fromkeys(ids), True

    def finish(number: int, result: Json) -> bool:
        nonlocal going
        del left[number]
        going = take(result) and going
        progress(Count(f"Workers {kind}", len(ids) - len(left), len(ids)))
        return going

    # Jobs can be repeated safely, so whatever a broken queue leaves is done here.
    with suppress(*_OUTAGE):
        asyncio.run(_share_out(desk, kind, ids, finish))
    return list(left) if going else []


async def _share_out(desk: Desk, kind: str, ids: Sequence[int], finish: Callable[[int, Json], bool]) -> None:
    ticket, pending, going = _new_ticket(desk.db), iter(ids), True
    jobs: dict[int, int] = {}
    moved_at = time.monotonic()
    async with _app(desk).open_async() as app:
        manager = app.job_manager

        async def recall() -> None:
            for number, job_id in list(jobs.items()):
                if await manager.cancel_job_by_id_async(job_id, delete_job=True):
                    del jobs[number]

        try:
            while time.monotonic() - moved_at < _STALLED_SECONDS and not STOPPING.is_set():
                if numbers := list(islice(pending, _AHEAD - len(jobs) if going else 0)):
                    arguments: Iterable[JSONDict] = (
                        {"kind": kind, "number": number, "ticket": ticket} for number in numbers
                    )
                    deferred = await app.configure_task("job", queue=kind).batch_defer_async(*arguments)
                    jobs |= zip(numbers, deferred, strict=True)
                if not jobs:
                    return
                await asyncio.sleep(0.2)
                # Listed first: a job stores its result before it ends, so one that ended without any has failed.
                status = {job.id: job.status for job in await manager.list_jobs_async(queue=kind)}
                for number, result in _collect(desk.db, ticket).items():
                    if jobs.pop(number, None) is not None:
                        going, moved_at = finish(number, result), time.monotonic()
                jobs = {number: job_id for number, job_id in jobs.items() if job_id in status}
                for stalled in await manager.get_stalled_jobs(seconds_since_heartbeat=_STALLED_SECONDS):
                    await manager.retry_job(stalled)
                    moved_at = time.monotonic()
                if "doing" in status.values():
                    moved_at = time.monotonic()
                if not going:
                    await recall()
        finally:
            await recall()


def _new_ticket(db: Database) -> str:
    """Results are stored under it. It is dated so that those which an interrupted run never collected can go."""
    today, yesterday = (f"job:{now() - timedelta(days):%Y%m%d}" for days in (0, 1))
    name = col(Marker.name)
    with db.write() as session:
        session.exec(
            delete(Marker).where(name.startswith("job:"), ~name.startswith(today), ~name.startswith(yesterday))
        )
    return f"{today}:{new_holder()}"


def _collect(db: Database, ticket: str) -> dict[int, Json]:
    with db.read() as session:
        rows = session.exec(select(Marker).where(col(Marker.name).startswith(f"{ticket}:", autoescape=True))).all()
    if rows:
        with db.write() as session:
            session.exec(delete(Marker).where(col(Marker.name).in_([row.name for row in rows])))
    return {int(row.name.rpartition(":")[2]): row.value for row in rows}
