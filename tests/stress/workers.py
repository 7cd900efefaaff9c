"""Judging on workers against a slow Claude. Needs PostgreSQL and the Claude stand-in in the environment."""

import time
from collections import Counter
from contextlib import ExitStack

from sqlalchemy import text
from sqlmodel import select

from skilldesk.crawler.crawl import crawl_named
from skilldesk.daily.run import judge_anywhere
from skilldesk.errors import SkilldeskError
from skilldesk.judge.prepare import prepare
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Verdict
from tests.programs import SKILLDESK, running
from tests.support import eventually, skills, write


def start_workers(stack, desk, count):
    def registered():
        with desk.db.read() as session:
            if session.connection().execute(text("SELECT to_regclass('procrastinate_workers')")).scalar():
                return session.connection().execute(text("SELECT count(*) FROM procrastinate_workers")).scalar()
        return 0

    workers = [stack.enter_context(running([SKILLDESK, "worker"])) for _ in range(count)]
    eventually(lambda: registered() == count)
    return workers


def run(folder, claude, workers, candidates, *, kill_one):
    """Seconds taken, and how many candidates got each number of verdicts."""
    desk = open_desk()
    crawl_named(desk, [str(write(folder / "judged", skills(*(f"s{n}" for n in range(candidates)))))])
    prepare(desk)
    claude.requests.clear()
    with ExitStack() as stack:
        victim = start_workers(stack, desk, workers)[0]

        def progress(step):
            if str(step).startswith("Judging with"):
                raise SkilldeskError("The work fell back to this process.")
            if kill_one and len(claude.requests) >= candidates / 2 and victim.poll() is None:
                victim.kill()
                victim.wait()

        start = time.monotonic()
        judge_anywhere(desk, progress)
        seconds = time.monotonic() - start
        assert (victim.poll() is not None) == kill_one
    with desk.db.read() as session:
        verdicts = Counter(session.exec(select(Verdict.digest).where(Verdict.model != "local")))
    return seconds, dict(Counter(verdicts.values()))
