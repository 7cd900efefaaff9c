"""Trying a skill against its absence, from the command line, the daily run and the app."""

import json

import pytest

from skilldesk.judge.llm.budget import spending_today
from tests.desk_page import DeskPage
from tests.fakes.models import NO_CREDIT, FakeChatServer, chat, message, verdict
from tests.fakes.trial_model import (
    KNOWLEDGE,
    TrialModel,
)
from tests.programs import app_running
from tests.support import Script, skill, write

KNOWING = {"skills/slides/SKILL.md": skill("slides", f"Always use {KNOWLEDGE} for decks.\n")}


@pytest.fixture
def knowing(cli, source, claude, setting):
    cli("crawl", write(source, KNOWING))
    setting(trial_tasks=6)
    claude.usual = TrialModel(gain=9)
    return source


def test_a_trial_is_evidence_that_decides_nothing(cli, knowing, claude, desk):
    assert "at most $0.25" in cli("trial", "slides", code=2).err and not claude.requests
    result = cli.json("trial", "slides", "--yes")
    assert (result["conclusion"], result["wins"], result["ties"], result["losses"]) == ("helps", 6, 0, 0)
    assert result["tasks_from"] == {"the description": 6} and result["interval"] == [0.541, 1]
    assert result["cost"] == pytest.approx(spending_today(desk).spent) and result["cost"] > 0
    writing, *others = (request.json for request in claude.requests)
    assert KNOWLEDGE not in json.dumps(writing) and not any("tools" in body for body in others)
    assert not any(KNOWLEDGE in text for text in map(json.dumps, others) if "First answer" in text)
    first = cli.json("queue")[0]
    assert first["name"] == "slides" and "A trial found that it helps." in first["why"]
    assert "Helps, against no skill. 6 wins" in cli("show", "slides").out
    assert cli.json("insights")["trials"][0]["name"] == "slides" and cli.json("log") == []


def test_tasks_come_from_cases_only_if_allowed_then_from_the_publisher(cli, knowing, claude, setting, tmp_path):
    evaluations = {"evals": [{"prompt": "A deck on bees", "expected_output": "the-answer-key"}]}
    cli("crawl", write(knowing, {"skills/slides/evals/evals.json": json.dumps(evaluations)}))
    write(tmp_path, {"cases.jsonl": json.dumps({"task": "our private roadmap deck", "expect": ["slides"]})})
    cli("cases", "add", "cases.jsonl")
    said = cli("trial", "slides", "--yes").out
    assert "1 from the publisher's evaluations, 5 from the description" in said and "flatter" in said
    assert "With the skill" in said and "Without it" in said
    assert not any(word in request.body for request in claude.requests for word in (b"private", b"answer-key"))
    setting(trial_use_cases=True)
    origins = [pair["origin"] for pair in cli.json("trial", "slides", "--yes")["pairs"]]
    assert origins[:3] == ["the team's cases", "the publisher's evaluations", "the description"]


def test_what_a_trial_cannot_tell_costs_nothing(cli, knowing, claude, setting):
    runs = {"skills/mastodon/SKILL.md": skill("mastodon", "Run `post.sh`."), "skills/mastodon/post.sh": Script()}
    cli("crawl", write(knowing, runs))
    assert "Cannot tell, against no skill. Its worth is in its scripts" in cli("trial", "mastodon").out
    setting(trial_tasks=5)
    assert cli.json("trial", "slides")["conclusion"] == "cannot tell" and not claude.requests


@pytest.mark.parametrize("limit", ["trial_budget_usd", "judge_daily_budget_usd"])
def test_a_trial_that_a_cap_would_cut_short_is_not_begun(cli, knowing, claude, setting, limit):
    setting(judge_model="claude-sonnet-5-6", trial_tasks=12, trial_budget_usd=5, judge_daily_budget_usd=5)
    likely = cli.json("trial", "slides", "--dry-run")["likely_usd"]
    setting(**{limit: 0.09})
    assert cli.json("trial", "slides", "--dry-run")["likely_usd"] == likely > 0.25
    assert limit.replace("_", ".", 1) in cli.fails("trial", "slides", "--yes")
    assert (claude.requests, cli.json("show", "slides")["trials"]) == ([], [])


def test_a_trial_that_costs_more_than_it_seemed_to_stops_at_its_budget(cli, knowing, claude, setting, desk):
    setting(trial_budget_usd=0.02)
    model = claude.usual
    claude.usual = lambda body: message(model(body).body["content"][1]["text"], input_tokens=20_000)
    result = cli.json("trial", "slides", "--yes")
    assert result["conclusion"] == "cannot tell" and "trial.budget_usd" in result["in_words"]


def test_a_trial_that_the_model_declines_gives_the_cause_and_replaces_no_result(cli, knowing, claude):
    cli("trial", "slides", "--yes")
    claude.usual = lambda body: message("", "refusal")
    assert "The model gave no answer: it refused." in cli("trial", "slides", "--yes").out
    assert [trial["conclusion"] for trial in cli.json("show", "slides")["trials"]] == ["helps", "cannot tell"]


def test_a_service_that_fails_leaves_no_trial(cli, knowing, claude, setting):
    claude.usual = lambda body: NO_CREDIT
    assert "could not start" in cli.fails("trial", "slides", "--yes") and len(claude.requests) == 1
    assert cli.json("show", "slides")["trials"] == []
    setting(ANTHROPIC_API_KEY="")
    assert "needs a model" in cli.fails("trial", "slides", "--yes")


def test_an_update_is_tried_against_the_admitted_version_on_any_back_end(cli, knowing, setting):
    assert "not an update" in cli.fails("trial", "slides", "--against-admitted", "--yes")
    cli.admit("slides")
    cli("crawl", write(knowing, {"skills/slides/SKILL.md": skill("slides", "Do as you like.")}))
    model = TrialModel(gain=9)
    with FakeChatServer() as server:
        server.usual = lambda body: chat(model.reply(*(part["content"] for part in body["messages"])))
        setting(**server.settings)
        result = cli.json("trial", "slides", "--against-admitted", "--yes")
    assert (result["conclusion"], result["model"]) == ("harms", "openai:qwen3")


def test_a_run_tries_the_top_of_the_shortlist_once_within_one_budget(cli, knowing, claude, setting):
    model = TrialModel()
    claude.usual = lambda body: message(verdict()) if "by the rubric" in json.dumps(body) else model(body)
    setting(trial_top=2, github_search=False, trial_budget_usd=0.0001)
    assert "trial.budget_usd" in cli.json("run")["trials"][0]
    setting(trial_budget_usd=1)
    assert len(cli.json("run")["trials"]) == 2
    assert cli.json("run")["trials"] == []


def test_the_app_runs_a_trial(cli, knowing, context, claude):
    cli(
        "crawl",
        write(knowing, {"skills/slides/evals/evals.json": json.dumps({"evals": [{"prompt": "A deck on bees"}]})}),
    )
    with app_running(knowing) as app:
        tab = DeskPage(context, f"{app.link}&candidate={cli.waiting('slides')['id']}")
        tab.tab("Trial")
        tab.shows("at most $0.25")
        tab.click("Run a trial")
        tab.shows("Helps, against no skill. 6 wins")
        tab.shows("An answer <b>worth")
        claude.usual = lambda body: message("", "refusal")
        tab.click("Run a trial")
        tab.shows("The model gave no answer: it refused.", ".message.alarm")
        tab.shows("Helps, against no skill. 6 wins", ".card")
        tab.press("a")
        tab.shows("A deck on bees", "[role=dialog]")
        tab.click("Yes, admit")
        tab.shows("Admitted slides", ".message")
    assert cli.json("list")[0]["examples"] == ["A deck on bees"]
