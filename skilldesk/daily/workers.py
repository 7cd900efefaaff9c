"""Sharing crawling and judging among worker processes, through procrastinate on PostgreSQL."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from itertools import islice
from typing import Any

import procrastinate
from procrastinate.schema import SchemaManager
from sqlalchemy import delete, inspect, text
from sqlmodel import col, select

from skilldesk.crawler.crawl import crawl_source
from skilldesk.crawler.github import GitHub
from skilldesk.errors import SkilldeskError
from skilldesk.judge.claude import Claude, has_key
from skilldesk.judge.run import judge_one
from skilldesk.progress import Progress
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder, set_marker
from skilldesk.store.tables import Marker

_HEARTBEAT_SECONDS, _STALLED_SECONDS = 1, 8
# Jobs are handed out a few at a time, so that the cap or a rate limit stops the rest, in order of priority.
_AHEAD = 64


def _app(desk: Desk) -> procrastinate.App:
    address = desk.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=address, min_size=1))
    claude = cache(lambda: Claude(desk))

    @app.task(name="job")
    def job(kind: str, number: int, ticket: str) -> None:
        result: dict[str, Any] = {"undone": number}
        try:
            if kind == "crawl":
                result = asdict(crawl_source(desk, GitHub(desk), number))
            elif has_key():
                result = judge_one(claude(), number)
        finally:
            with desk.write() as session:
                set_marker(session, f"{ticket}:{number}", result)

    return app


def work(desk: Desk) -> None:
    """Until a signal stops it."""
    if not desk.is_postgres:
        raise SkilldeskError("Workers share a PostgreSQL database. Set database_url.")
    with desk.write() as session:
        if not inspect(session.connection()).has_table("procrastinate_jobs"):
            session.connection().connection.cursor().execute(SchemaManager.get_schema())
    logging.getLogger("procrastinate").setLevel(logging.ERROR)
    _app(desk).run_worker(
        queues=["crawl", "judge"] if has_key() else ["crawl"],
        concurrency=desk.settings.judge.concurrency,
        delete_jobs="always",
        fetch_job_polling_interval=1,
        update_heartbeat_interval=_HEARTBEAT_SECONDS,
        stalled_worker_timeout=_STALLED_SECONDS * 10,
    )


def any_alive(desk: Desk) -> bool:
    alive = text("SELECT 1 FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => :seconds)")
    with desk.read() as session:
        connection = session.connection()
        is_set_up = inspect(connection).has_table("procrastinate_workers")
        return is_set_up and connection.execute(alive, {"seconds": _STALLED_SECONDS}).first() is not None


def share_out(
    desk: Desk, kind: str, ids: Sequence[int], take: Callable[[dict[str, Any]], bool], progress: Progress
) -> list[int]:
    """Give each result to `take`, until that returns False. Returns the ids that no worker did, to be done here."""
    return asyncio.run(_share_out(desk, kind, ids, take, progress)) if ids else []


async def _share_out(
    desk: Desk, kind: str, ids: Sequence[int], take: Callable[[dict[str, Any]], bool], progress: Progress
) -> list[int]:
    app, ticket = _app(desk), f"job:{new_holder()}"
    pending, undone, going, done = iter(ids), list[int](), True, 0
    jobs: dict[int, int] = {}
    moved_at = time.monotonic()
    async with app.open_async():
        manager = app.job_manager
        while True:
            for number in islice(pending, _AHEAD - len(jobs) if going else 0):
                task = app.configure_task("job", queue=kind)
                jobs[number] = await task.defer_async(kind=kind, number=number, ticket=ticket)
            if not jobs:
                return undone if going else []
            await asyncio.sleep(0.2)
            for number, result in _collect(desk, ticket).items():
                if jobs.pop(number, None) is None:
                    continue
                done, moved_at = done + 1, time.monotonic()
                if "undone" in result:
                    undone.append(number)
                else:
                    going = take(result) and going
            progress(f"Workers {kind}: {done:,} of {len(ids):,}")
            for stalled in await manager.get_stalled_jobs(seconds_since_heartbeat=_STALLED_SECONDS):
                await manager.retry_job(stalled)
                moved_at = time.monotonic()
            if list(await manager.list_jobs_async(queue=kind, status="doing")):
                moved_at = time.monotonic()
            is_deserted = time.monotonic() - moved_at > _STALLED_SECONDS
            for number, job_id in list(jobs.items()) if is_deserted or not going else []:
                if await manager.cancel_job_by_id_async(job_id, delete_job=True) or is_deserted:
                    undone.append(number)
                    del jobs[number]
            if is_deserted:
                return [*undone, *pending] if going else []


def _collect(desk: Desk, ticket: str) -> dict[int, dict[str, Any]]:
    with desk.read() as session:
        rows = session.exec(select(Marker).where(col(Marker.name).startswith(f"{ticket}:", autoescape=True))).all()
    if rows:
        with desk.write() as session:
            session.exec(delete(Marker).where(col(Marker.name).in_([row.name for row in rows])))
    return {int(row.name.rpartition(":")[2]): row.value for row in rows}
