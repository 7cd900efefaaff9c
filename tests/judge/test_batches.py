"""Judging at half the price."""

import json
import threading

import pytest

from skilldesk.judge.llm.budget import spending_today
from tests.fakes.loopback import Reply
from tests.fakes.models import api_error, message, verdict
from tests.programs import SKILLDESK, running
from tests.support import eventually

pytestmark = pytest.mark.slow
HALF = 0.00035 / 2


@pytest.fixture
def batches(queued, claude, setting):
    setting(judge_batches=True, github_search=False)
    return claude.batches


def levels(cli):
    return {row["name"]: row["quality"] for row in cli.candidates() if row["judged_by"] not in ("", "local")}


def test_a_batch_counts_when_sent_is_paid_for_once_and_is_read_between_runs(cli, claude, batches, desk):
    claude.usual = lambda body: message(verdict(5 if "Mastodon" in json.dumps(body) else 3))
    sent = cli.json("run")["judge"]
    assert (sent["in_batches"], sent["judged_by"], sent["cost"]) == (5, "local", 0)
    assert spending_today(desk).set_aside == pytest.approx(sent["set_aside_usd"], abs=1e-6) and sent["set_aside_usd"]
    assert "5 are in a batch" in cli("judge").out
    batches.end()
    cli("run", "--if-due")
    assert levels(cli) == {"mastodon": 100, "pdf-forms": 50, "docker-slim": 50, "pg-migrate": 50, "slides": 50}
    cli("run")
    assert (len(batches.sent), spending_today(desk)) == (1, (pytest.approx(5 * HALF), 0))
    assert "/v1/messages" not in [request.path for request in claude.requests]


def test_what_failed_or_expired_is_free_and_goes_again_but_what_is_turned_down_does_not(cli, claude, batches):
    fates = {"Mastodon": None, "Docker": api_error(529), "PowerPoint": api_error(400), "PDF": message("", "refusal")}
    claude.usual = lambda body: next(
        (f for word, f in fates.items() if word in str(body["messages"])), message(verdict())
    )
    cli("run")
    batches.end()
    report = cli.json("run", code=3)["judge"]
    assert (report["judged"], len(report["unjudged"]), report["cost"]) == (1, 4, pytest.approx(2 * HALF))
    assert report["in_batches"] == len(batches.sent["msgbatch_1"]) == 3


def test_a_batch_holds_no_more_than_the_cap_and_what_it_gives_back_buys_the_next(cli, batches, setting, desk):
    setting(judge_daily_budget_usd=0.005)
    report = cli.json("run")["judge"]
    assert (report["in_batches"], report["left"], report["over_budget"]) == (3, 2, True)
    batches.end()
    cli("run", "--if-due")
    assert [len(requests) for requests in batches.sent.values()] == [3, 2] and sum(spending_today(desk)) <= 0.005


def test_a_batch_that_was_taken_as_its_sender_was_killed_is_found_again(cli, batches):
    killed = threading.Event()
    batches.on_taken = lambda reply: killed.wait() and reply
    with running([SKILLDESK, "run"]) as process:
        eventually(lambda: batches.sent)
        process.kill()
        process.wait()
    killed.set()
    assert cli.json("run")["judge"]["in_batches"] == 5
    batches.end()
    assert (cli.json("run")["judge"]["judged"], len(batches.sent)) == (5, 1)


def test_a_batch_that_never_arrived_gives_its_money_back_and_is_sent_again(cli, batches, desk):
    batches.on_taken = lambda reply: batches.sent.clear() or Reply(200, b"{")
    once = cli.json("run", code=3)["judge"]["set_aside_usd"]
    batches.on_taken = lambda reply: reply
    cli("run")
    assert (len(batches.sent), spending_today(desk).set_aside) == (1, pytest.approx(once, abs=1e-6))


def test_a_server_without_batches_is_asked_one_by_one(cli, batches, desk):
    batches.answer = lambda request: api_error(404)
    assert (cli.json("run")["judge"]["judged"], spending_today(desk).set_aside) == (5, 0)
