"""Machines that share only a PostgreSQL database."""

import os
import signal
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import psycopg
import pytest
from sqlalchemy import make_url
from sqlmodel import select

from skilldesk.daily.workers import any_alive
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import spent_today
from skilldesk.store.markers import set_marker
from skilldesk.store.tables import Marker
from tests.fakes.models import message, verdict
from tests.programs import SKILLDESK, hook, running, serving
from tests.stress import workers
from tests.support import REQUESTS, eventually, skills, write

pytestmark = pytest.mark.usefixtures("postgres")


def address():
    return make_url(os.environ["SKILLDESK_DATABASE_URL"])


def administer(statement):
    with psycopg.connect(str(address().set(database="postgres")), autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def outage():
    name = address().database
    administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    administer(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    yield
    administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_a_server_elsewhere_builds_its_own_index_and_hears_of_a_revocation(cli, admitted, tmp_path):
    with serving({"SKILLDESK_HOME": str(tmp_path / "elsewhere")}) as server:

        def picks():
            return httpx.post(f"{server.url}/route", json={"task": REQUESTS["slides"]}, timeout=30).json()["picks"]

        assert picks() == ["slides"]
        cli("revoke", "slides", "--yes")
        eventually(lambda: picks() == [])


def test_every_candidate_gets_one_verdict_though_a_worker_is_killed(tmp_path, claude):
    claude.delay = 0.5
    assert workers.run(tmp_path, claude, workers=2, candidates=32, kill_one=True)[1] == {1: 32}


def test_a_run_hands_crawling_and_judging_to_workers_within_one_cap(
    cli, github, token, claude, setting, monkeypatch, desk
):
    setting(judge_daily_budget_usd=0.01)
    claude.usual = lambda body: message(verdict(), output_tokens=4096)
    for number in range(4):
        github.add(f"o/r{number}", skills(f"a{number}", f"b{number}"), topics=["agent-skills"])
    with ExitStack() as stack:
        workers.start_workers(stack, desk, 2)
        for name in ("skilldesk.crawler.crawl.crawl_source", "skilldesk.judge.run.judge_one"):
            monkeypatch.setattr(name, lambda *_: pytest.fail("it was not handed to a worker"))
        report = cli.json("run")
    assert report["new"] == 8 and report["judge"]["over_budget"]
    assert 0 < spent_today(desk) <= 0.01


def test_an_outage_loses_no_paid_reply_and_no_worker(cli, claude, desk, tmp_path, monkeypatch):
    cli("crawl", write(tmp_path / "source", skills("a", "b")))
    answer = threading.Event()
    claude.usual = lambda body: answer.wait() and message(verdict())
    with ExitStack() as stack:
        (worker,) = workers.start_workers(stack, desk, 1)
        judging = stack.enter_context(running([SKILLDESK, "judge"]))
        eventually(lambda: len(claude.requests) == 2)
        with outage():
            answer.set()
            time.sleep(2)
        judging.wait(60)
        eventually(lambda: {row["judged_by"] for row in cli.candidates()} == {"claude-haiku-5-5"})
        assert len(claude.requests) == 2
        cli("crawl", write(tmp_path / "source", skills("c")))
        eventually(lambda: any_alive(desk.db))
        monkeypatch.setattr("skilldesk.judge.run.judge_one", lambda *_, **__: pytest.fail("no worker took it"))
        assert cli.json("judge")["judged"] == 1
        worker.terminate()
        assert worker.wait(30) == 0
        assert "Traceback" not in worker.output() + judging.output()


def test_interrupting_the_judge_recalls_its_jobs(cli, claude, desk, tmp_path):
    cli("crawl", write(tmp_path / "source", skills(*(f"s{n}" for n in range(20)))))
    with desk.db.write() as session:
        set_marker(session, "job:20200101:elsewhere:1", {})
    answer = threading.Event()
    claude.usual = lambda body: answer.wait() and message(verdict())

    def jobs(status):
        with desk.db.read() as session:
            return list(session.connection().exec_driver_sql("SELECT status FROM procrastinate_jobs").scalars()).count(
                status
            )

    with ExitStack() as stack:
        stack.callback(answer.set)
        workers.start_workers(stack, desk, 1)
        judging = stack.enter_context(running([SKILLDESK, "judge"]))
        eventually(lambda: jobs("todo") + jobs("doing") == 20 and claude.requests)
        judging.send_signal(signal.SIGINT)
        judging.wait(60)
        assert jobs("todo") == 0
    with desk.db.read() as session:
        assert not session.exec(select(Marker).where(Marker.name.startswith("job:2020"))).all()


def test_a_server_that_cannot_hear_of_revocations_refuses_and_the_hook_says_nothing(admitted, desk, setting, home):
    with serving() as server:

        def status():
            return httpx.post(f"{server.url}/route", json={"task": REQUESTS["slides"]}, timeout=30).status_code

        with desk.db.read() as session:
            session.connection().exec_driver_sql("LOCK TABLE decision")
            eventually(lambda: status() == 503)
            assert hook(REQUESTS["slides"]) == ""
            setting(router_server_url=server.url)
            assert hook(REQUESTS["slides"]) == ""
        with outage():
            assert httpx.get(f"{server.url}/entries/slides/SKILL.md", timeout=30).status_code == 503
        eventually(lambda: status() == 200)


def test_a_stalled_writer_gives_up_its_turn(cli, queued, desk, monkeypatch):
    with pytest.raises(SkilldeskError, match="Nothing was lost"), monkeypatch.context() as patch:
        patch.setattr("skilldesk.store.database._IDLE_WRITER_SECONDS", 1)
        with desk.db.write() as session:
            patch.undo()
            cli.admit("slides")
            set_marker(session, "late", {})
    assert cli.names() == ["slides"]


def test_a_badly_set_up_database_gets_one_line_with_the_fix(cli, setting):
    url, name = address(), f"{address().database}_other"
    administer(f"CREATE ROLE {name} LOGIN")
    administer(f"CREATE DATABASE {name} ENCODING SQL_ASCII TEMPLATE template0")
    for bad, fix in [
        (url.set(username=name), "role that owns"),
        (url.set(database=name), "--encoding UTF8"),
        (str(url).replace("@", ":p@secret@"), "%40"),
    ]:
        setting(database_url=str(bad))
        assert fix in (line := cli.fails("list")) and "secret" not in line
