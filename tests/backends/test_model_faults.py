"""What is done, and said, when a model's service misbehaves."""

import json

import pytest

from skilldesk.judge.llm.budget import spending_today
from tests.fakes.loopback import Loopback
from tests.fakes.models import NO_CREDIT, api_error, message, trickled, verdict
from tests.support import REQUESTS, skills, write

pytestmark = pytest.mark.slow
MODEL = "claude-haiku-5-5"


@pytest.fixture
def summaries(cli, queued, claude, setting):
    """A run's JSON, and the headline that both Slack and the Runs page show."""

    def run(code):
        with Loopback() as slack:
            setting(daily_webhook_url=slack.url, github_search=False)
            report = cli.json("run", code=code)
        return report, slack.requests[0].json["text"]

    return run


def test_skills_that_are_always_turned_down_are_set_aside_and_the_rest_are_judged(cli, claude, tmp_path):
    cli("crawl", write(tmp_path / "s", skills(*(f"{kind}{n}" for kind in ("awkward", "sound") for n in range(10)))))
    claude.usual = lambda body: api_error(400, "too odd") if "awkward" in json.dumps(body) else message(verdict())
    report, calls = cli.json("judge"), len(claude.requests)
    assert (report["judged"], len(report["unjudged"]), report["left"], report["error"]) == (10, 10, 0, "")
    reason = cli.json("show", cli.waiting("awkward0")["id"])["unjudged"]
    assert "set aside" in reason and "too odd" in reason
    cli("judge")
    assert len(claude.requests) == calls


def test_a_400_for_every_request_blames_no_skill(cli, claude, queued):
    claude.usual = lambda body: api_error(400, "data retention is required")
    assert "data retention" in cli.fails("judge")
    claude.usual = lambda body: message(verdict())
    assert cli.json("judge")["judged"] == 5


@pytest.mark.parametrize(("reply", "cause"), [(NO_CREDIT, "no credit"), (api_error(401), "refused ANTHROPIC_API_KEY")])
def test_a_fault_of_the_account_costs_one_call_and_no_summary_credits_the_model(summaries, claude, reply, cause):
    claude.usual = lambda body: reply
    report, headline = summaries(3)
    assert len(claude.requests) == 1
    assert (report["status"], report["judge"]["judged_by"], report["scored_by"]) == ("partial", "local", {"local": 5})
    assert "5 by the local judge" in headline and "5 still to judge" in headline and cause in headline


@pytest.mark.parametrize("cap", [1, 0.004])
@pytest.mark.parametrize("how", ["hangs", "trickles"])
def test_a_reply_that_never_ends_is_partial_and_its_money_is_set_aside(summaries, claude, setting, desk, how, cap):
    setting(judge_timeout_seconds=0.15, judge_daily_budget_usd=cap)
    claude.delay, claude.usual = (30, claude.usual) if how == "hangs" else (0, lambda _: trickled(message(verdict())))
    report, headline = summaries(3)
    assert "within 0.15 s" in report["judge"]["error"] and "set aside" in headline and "1 failure" in headline
    assert report["judge"]["cost"] == spending_today(desk).spent == 0 < report["judge"]["set_aside_usd"] <= cap


def test_when_the_cap_stops_a_run_it_says_who_scored_how_many(summaries, claude, setting):
    setting(judge_daily_budget_usd=0.0065)
    claude.usual = lambda body: message(verdict(), output_tokens=4096)
    report, headline = summaries(0)
    assert report["scored_by"] == {MODEL: 2, "local": 3}
    assert f"2 by {MODEL}" in headline and "3 still to judge. The daily cap is reached" in headline


def test_the_decider_thinks_least_and_stops_at_its_cap(cli, admitted, claude, setting):
    setting(router_decider="claude", router_decider_seconds=30, router_decider_budget_usd=0.002)
    claude.usual = lambda body: message({"intent": "", "ranking": [], "outcome": "none", "confidence": 1})
    results = [cli.json("route", REQUESTS["slides"]) for _ in range(4)]
    assert claude.requests[0].json["output_config"]["effort"] == "low"
    assert (results[0]["decided_by"], results[-1]["picks"]) == ("Claude", ["slides"]) and "cap" in results[-1]["why"]
    assert len(claude.requests) * 0.00035 < 0.002
