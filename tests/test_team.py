"""Machines that share only a PostgreSQL database."""

from contextlib import ExitStack

import httpx
import pytest

from skilldesk.judge.budget import spent_today
from tests.fakes.models import message, verdict
from tests.programs import serving
from tests.support import REQUESTS, eventually, skills
from tests.trials import workers

pytestmark = pytest.mark.usefixtures("postgres")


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
