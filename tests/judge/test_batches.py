"""Judging at half the price."""

import json

import pytest

from skilldesk.judge.llm.budget import spending_today
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.run import judge_one, tend_batches
from skilldesk.store.desk import open_desk
from tests.crawler.crawling import candidates
from tests.fakes.loopback import Reply
from tests.fakes.models import api_error, message, verdict
from tests.judge.judging import judge

pytestmark = pytest.mark.slow
HALF = 0.00035 / 2


@pytest.fixture
def batches(queued, claude, setting):
    setting(judge_batches=True)
    return claude.batches


def test_a_batch_counts_against_the_cap_once_it_is_sent(batches, desk):
    sent = judge(scheduled=True)
    assert (sent.in_batches, sent.judged_by, sent.cost) == (5, "local", 0)
    assert spending_today(desk).set_aside == pytest.approx(sent.set_aside_usd, abs=1e-6) and sent.set_aside_usd


def test_a_batch_is_paid_for_once(claude, batches, desk):
    claude.usual = lambda body: message(verdict(5 if "Mastodon" in json.dumps(body) else 3))
    judge(scheduled=True)
    assert "5 are in a batch" in judge().in_words
    batches.end()
    tend_batches(open_desk())
    levels = {row.name: row.quality for row in candidates() if row.judged_by not in ("", "local")}
    assert levels == {"mastodon": 100, "pdf-forms": 50, "docker-slim": 50, "pg-migrate": 50, "slides": 50}
    judge(scheduled=True)
    assert (len(batches.sent), spending_today(desk)) == (1, (pytest.approx(5 * HALF), 0))
    assert "/v1/messages" not in [request.path for request in claude.requests]


def test_what_failed_or_expired_goes_again_but_what_is_turned_down_does_not(claude, batches):
    fates = {"Mastodon": None, "Docker": api_error(529), "PowerPoint": api_error(400), "PDF": message("", "refusal")}
    claude.usual = lambda body: next(
        (fate for word, fate in fates.items() if word in str(body["messages"])), message(verdict())
    )
    judge(scheduled=True)
    batches.end()
    report = judge(scheduled=True)
    assert (report.judged, len(report.unjudged), report.cost) == (1, 4, pytest.approx(2 * HALF))
    assert report.in_batches == len(batches.sent["msgbatch_1"]) == 3
    assert len(report.unanswered) == 2


def test_a_batch_that_is_turned_down_whole_blames_no_skill(claude, batches):
    claude.usual = lambda body: api_error(400)
    judge(scheduled=True)
    batches.end()
    assert judge(scheduled=True).in_batches == 5


def test_what_a_batch_gives_back_of_the_cap_buys_the_next(batches, setting, desk):
    setting(judge_daily_budget_usd=0.006)
    report = judge(scheduled=True)
    assert (report.in_batches, report.left, report.over_budget) == (3, 2, True)
    batches.end()
    tend_batches(open_desk())
    assert [len(requests) for requests in batches.sent.values()] == [3, 2] and sum(spending_today(desk)) <= 0.006


def test_a_batch_that_never_arrived_is_sent_again_on_the_same_money(batches, desk):
    batches.on_taken = lambda reply: batches.sent.clear() or Reply(200, b"{")
    lost = judge(scheduled=True)
    assert lost.error
    batches.on_taken = lambda reply: reply
    judge(scheduled=True)
    assert (len(batches.sent), spending_today(desk).set_aside) == (1, pytest.approx(lost.set_aside_usd, abs=1e-6))


def test_a_server_without_batches_is_asked_one_by_one(batches, desk):
    batches.answer = lambda request: api_error(404)
    assert (judge(scheduled=True).judged, spending_today(desk).set_aside) == (5, 0)


def test_content_in_a_batch_gets_no_single_call(batches):
    judge(scheduled=True)
    assert judge_one(ModelJudge(open_desk()), 1).result == "skipped"
