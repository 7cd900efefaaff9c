"""Sharing crawling and judging among worker processes, through procrastinate on PostgreSQL."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import islice

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager
from procrastinate.types import JSONDict
from sqlalchemy import delete, inspect, text
from sqlmodel import col, select

from skilldesk.backends.choice import has_model
from skilldesk.backends.stopping import STOPPING, stop_on_signals
from skilldesk.crawler.crawl import crawl_source
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.daily.report import Stage
from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.report import JudgeResult
from skilldesk.judge.run import judge_one
from skilldesk.progress import Count, Progress
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder
from skilldesk.store.markers import set_marker
from skilldesk.store.tables import Marker, now
from skilldesk.text.display import Json

_HEARTBEAT_SECONDS = 1
# A worker that is silent for this long is taken for dead.
_STALLED_SECONDS = 8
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
        result: object
        if kind == Stage.CRAWL:
            result = crawl_source(desk, GitHubApi(desk), number)
        else:
            result = judged = judge_one(model_judge(), number)
            # Only this worker is stopping. A job with no result is done by whoever handed it out.
            if STOPPING.is_set() and judged.result == JudgeResult.STOPPED:
                return
        # procrastinate logs what a job returns, but does not keep it.
        desk.db.write_through_outage(lambda session: set_marker(session, f"{ticket}:{number}", result))

    return app


def work(desk: Desk, tell: Callable[[str], None]) -> None:
    """Takes jobs until a signal stops it."""
    if not desk.db.is_postgres:
        raise SkilldeskError("Workers share a PostgreSQL database. Set database_url.")
    with desk.db.write() as session:
        if not inspect(session.connection()).has_table("procrastinate_jobs"):
            session.connection().exec_driver_sql(SchemaManager.get_schema(), execution_options={"no_parameters": True})
    if has_model(desk.settings.judge):
        # It takes seconds, which the first jobs would otherwise spend with money set aside.
        import anthropic  # noqa: F401

    log = logging.StreamHandler()
    # An outage is told in one line, and not with a traceback for each job.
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
                    queues=[Stage.CRAWL, Stage.JUDGE] if has_model(desk.settings.judge) else [Stage.CRAWL],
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


def hand_out(
    desk: Desk, stage: Stage, ids: Sequence[int], take: Callable[[Json], bool], progress: Progress
) -> list[int]:
    """Gives each result to `take`, until that returns False. Returns the ids that no worker did, to be done here."""
    left = dict.fromkeys(ids)
    # Jobs can be repeated safely, so whatever a broken queue leaves is done here.
    with suppress(*_OUTAGE):
        asyncio.run(_hand_out(desk, stage, left, take, progress))
    return list(left)


async def _hand_out(
    desk: Desk, stage: Stage, left: dict[int, None], take: Callable[[Json], bool], progress: Progress
) -> None:
    """Removes each id from `left` as its result comes, and all of them once `take` wants no more."""
    ticket = _new_ticket(desk.db)
    pending = iter(list(left))
    total = len(left)
    done = 0
    # procrastinate's id for the job of each source or candidate that is out.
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
                if not left:
                    await recall()
                elif numbers := list(islice(pending, _AHEAD - len(jobs))):
                    arguments: list[JSONDict] = [{"kind": stage, "number": n, "ticket": ticket} for n in numbers]
                    deferred = await app.configure_task("job", queue=stage).batch_defer_async(*arguments)
                    jobs |= zip(numbers, deferred, strict=True)
                if not jobs:
                    return
                await asyncio.sleep(0.2)
                # Listed first: a job stores its result before it ends, so one that ended without any has failed.
                status = {job.id: job.status for job in await manager.list_jobs_async(queue=stage)}
                results = _collect(desk.db, ticket)
                finished = [number for number in results if number in jobs]
                jobs = {number: job for number, job in jobs.items() if job in status and number not in results}
                for number in finished:
                    left.pop(number, None)
                    if not take(results[number]):
                        left.clear()
                    done += 1
                    progress(Count(f"Workers {stage}", done, total))
                stalled = list(await manager.get_stalled_jobs(seconds_since_heartbeat=_STALLED_SECONDS))
                for job in stalled:
                    await manager.retry_job(job)
                if finished or stalled or Status.DOING.value in status.values():
                    moved_at = time.monotonic()
        finally:
            await recall()


def _new_ticket(db: Database) -> str:
    """Returns a name to store results under. It is dated, so that those which no run collected can be deleted."""
    today, yesterday = (f"job:{now() - timedelta(days):%Y%m%d}" for days in (0, 1))
    name = col(Marker.name)
    with db.write() as session:
        session.exec(
            delete(Marker).where(name.startswith("job:"), ~name.startswith(today), ~name.startswith(yesterday))
        )
    return f"{today}:{new_holder()}"


def _collect(db: Database, ticket: str) -> dict[int, Json]:
    """Takes the stored results out of the database."""
    with db.read() as session:
        rows = session.exec(select(Marker).where(col(Marker.name).startswith(f"{ticket}:", autoescape=True))).all()
    if rows:
        with db.write() as session:
            session.exec(delete(Marker).where(col(Marker.name).in_([row.name for row in rows])))
    return {int(row.name.rpartition(":")[2]): row.value for row in rows}
