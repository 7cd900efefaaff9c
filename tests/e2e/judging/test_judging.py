"""Judging from the command line and in the daily run."""

import json
import threading
from datetime import timedelta

import pytest

from skilldesk.queue import scores
from skilldesk.store.tables import now
from tests.fakes.loopback import Loopback
from tests.fakes.models import NO_CREDIT, api_error, chat, message, verdict
from tests.judge.judging import MODEL, crawl_one, judge
from tests.programs import SKILLDESK, running
from tests.support import REQUESTS, ROOT, eventually


def test_a_key_later_judges_what_was_scored_locally(cli, queued, request):
    assert "local judge" in cli("judge").err
    assert {row["judged_by"] for row in cli.candidates()} == {"local"}
    request.getfixturevalue("claude")
    assert "$1.00 a day" in cli("judge").err
    assert {(row["judged_by"], row["score"]) for row in cli.candidates()} == {(MODEL, 75)}


def test_the_request_can_be_seen_before_anything_is_sent(cli, claude):
    crawl_one()
    shown, cost = json.loads(cli("judge", "--show-request", 1).out), cli.json("judge", "--dry-run")
    assert "1 to judge with" in cli("judge", "--dry-run").out
    assert "no candidate" in cli.fails("judge", "--show-request", 9).lower()
    assert claude.requests == [] and cost["skills"] == 1 and 0 < cost["likely_usd"] < cost["at_most_usd"]
    cli("judge")
    assert claude.requests[0].json == shown
    assert "tools" not in shown and shown["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_age_is_applied_when_a_score_is_shown(cli, claude, monkeypatch):
    crawl_one()
    cli("judge")
    monkeypatch.setattr(scores, "now", lambda: now() + timedelta(days=1000))
    assert (cli.candidates()[0]["quality"], cli.candidates()[0]["freshness"]) == (75, 34)


def test_the_pair_benchmark_runs_on_either_judge(cli, request):
    examples = ROOT / "skilldesk/daily/examples/postgres-safe-migrations"
    assert cli.json("judge", "--pairs", examples)["real_above_gutted"]["all"] == 1
    claude = request.getfixturevalue("claude")
    # The stand-in gives everything the same score, and a tie counts against a judge.
    assert cli.json("judge", "--pairs", examples)["real_above_gutted"]["all"] == 0
    assert len(claude.requests) == 4


def test_a_made_up_quotation_is_shown_as_such(cli, claude):
    crawl_one()
    claude.script = [message(verdict(quote="Never said."))]
    judge()
    assert "NOT FOUND" in cli("show", 1).out


def test_a_skill_is_given_up_after_three_bad_replies(cli, claude):
    crawl_one()
    claude.usual = lambda body: message("", "refusal")
    assert "Candidate 1 is unjudged: it refused" in cli("judge").err
    for _ in range(3):
        judge()
    shown = cli.json("show", 1)
    assert (shown["score"], len(claude.requests)) == (None, 3) and "refused" in shown["unjudged"]


def test_a_fault_of_the_account_fails_the_command(cli, queued, claude, setting):
    setting(ANTHROPIC_API_KEY="wrong")
    assert "refused ANTHROPIC_API_KEY" in cli.fails("judge")


@pytest.fixture
def summaries(cli, queued, claude, setting):
    """A run's JSON, and the headline that both Slack and the Runs page show."""

    def run(code):
        with Loopback() as slack:
            setting(daily_webhook_url=slack.url, github_search=False)
            report = cli.json("run", code=code)
        return report, slack.requests[0].json["text"]

    return run


@pytest.mark.parametrize(("reply", "cause"), [(NO_CREDIT, "no credit"), (api_error(401), "refused ANTHROPIC_API_KEY")])
def test_a_fault_of_the_account_costs_a_run_one_call(summaries, claude, reply, cause):
    claude.usual = lambda body: reply
    report, headline = summaries(3)
    assert len(claude.requests) == 1
    assert (report["status"], report["judge"]["judged_by"], report["scored_by"]) == ("partial", "local", {"local": 5})
    assert "5 by the local judge" in headline and "5 still to judge" in headline and cause in headline
    assert "1 failure" in headline


def test_when_the_cap_stops_a_run_it_says_who_scored_how_many(summaries, claude, setting):
    setting(judge_daily_budget_usd=0.0065)
    claude.usual = lambda body: message(verdict(), output_tokens=4096)
    report, headline = summaries(0)
    assert report["scored_by"] == {MODEL: 2, "local": 3}
    assert f"2 by {MODEL}" in headline and "3 still to judge. What is left of the daily cap" in headline


def test_the_decider_stops_at_its_cap(cli, admitted, claude, setting):
    setting(router_decider="claude", router_decider_seconds=30, router_decider_budget_usd=0.002)
    claude.usual = lambda body: message({"intent": "", "ranking": [], "outcome": "none", "confidence": 1})
    results = [cli.json("route", REQUESTS["slides"]) for _ in range(4)]
    assert claude.requests[0].json["output_config"]["effort"] == "low"
    assert (results[0]["decided_by"], results[-1]["picks"]) == ("Claude", ["slides"]) and "cap" in results[-1]["why"]
    assert len(claude.requests) * 0.00035 < 0.002


def test_the_judges_back_end_can_decide_a_route(cli, admitted, chat_server, setting):
    setting(router_decider="judge", router_decider_seconds=60)
    ranking = {"intent": "", "ranking": [{"name": "mastodon", "reason": "Posts."}], "outcome": "run", "confidence": 0.9}
    chat_server.usual = lambda body: chat(json.dumps(ranking))
    result = cli.json("route", "post my slide deck")
    assert result["picks"] == ["mastodon"] and result["decided_by"].startswith("openai:")


@pytest.fixture
def batches(queued, claude, setting):
    setting(judge_batches=True, github_search=False)
    return claude.batches


def test_a_batch_that_was_taken_as_its_sender_was_killed_is_found_again(cli, batches):
    killed = threading.Event()
    batches.on_taken = lambda reply: killed.wait() and reply
    with running([SKILLDESK, "run"]) as process:
        eventually(lambda: batches.sent)
        process.kill()
        process.wait()
    killed.set()
    assert judge(scheduled=True).in_batches == 5
    batches.end()
    assert judge(scheduled=True).judged == 5
    assert len(batches.sent) == 1


def test_a_timer_reads_batches_between_runs(cli, batches):
    cli("run")
    batches.end()
    cli("run", "--if-due")
    assert {row["judged_by"] for row in cli.candidates()} == {MODEL}
