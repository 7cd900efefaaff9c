import json

import pytest

from skilldesk.text.embedder import Embedder
from tests.fakes.loopback import Reply
from tests.fakes.models import api_error, message
from tests.support import DESCRIPTIONS, REQUESTS, skill, skills, write

pytestmark = pytest.mark.usefixtures("model")


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def register(cli, tmp_path):
    def load(*others, **changes):
        rows = [{"name": name, "description": text} | changes.get(name, {}) for name, text in DESCRIPTIONS.items()]
        cli("import", write(tmp_path, {"roster.jsonl": lines([*rows, *others])}) / "roster.jsonl", "--yes")

    load()
    return load


@pytest.fixture
def picks(cli, register):
    return lambda *arguments: cli.json("route", *arguments)["picks"]


def test_each_request_runs_its_entry_and_says_why(cli, register, tmp_path):
    write(tmp_path, {"batch.jsonl": lines({"task": task} for task in REQUESTS.values())})
    results = [json.loads(line) for line in cli("route", "--batch", "batch.jsonl").out.splitlines()]
    assert [(r["outcome"], r["picks"], r["decided_by"]) for r in results] == [
        ("run", [n], "local index") for n in REQUESTS
    ]
    assert all(part in results[1]["why"] for part in ("Intent:", "docker", "Runner-up:"))


@pytest.mark.parametrize(
    "task",
    ["what is the capital of Peru?", "thanks!", "", "skip", "rename this variable\n```\npost a status to Mastodon\n```"]
    + ["open https://example.invalid/post/status/mastodon", "word " * 7000 + REQUESTS["slides"] * 2000],
    ids=lambda task: task[:20],
)
def test_nothing_runs_when_nothing_fits(picks, task):
    assert picks(task) == []


def test_close_options_are_asked_about(cli, register):
    register(
        *({"name": f"{tool}-tickets", "description": f"Create a bug ticket in {tool}."} for tool in ("jira", "linear"))
    )
    result = cli.json("route", "create a bug ticket")
    assert (result["outcome"], set(result["picks"])) == ("ask", {"jira-tickets", "linear-tickets"})
    assert "jira-tickets" in result["question"]


def test_chains_follow_ups_spanish_and_aliases(picks, setting):
    assert picks(f"{REQUESTS['slides']}, then {REQUESTS['mastodon']}") == ["slides", "mastodon"]
    assert (picks("do it again"), picks("do it again", "--context", REQUESTS["slides"])) == ([], ["slides"])
    assert picks("rellena los campos de este formulario PDF") == ["pdf-forms"]
    assert picks("make a zorp") == []
    setting(router_aliases={"zorp": "PowerPoint slide deck"})
    assert picks("make a zorp") == ["slides"]


def test_example_requests_help_an_entry_rank(picks, register):
    assert picks("prepare the quarterly board update") == []
    register(slides={"examples": ["prepare the board update for this quarter", "quarterly update for the board"]})
    assert picks("prepare the quarterly board update") == ["slides"]


def test_an_entry_for_users_only_is_never_suggested_but_can_be_named(cli, picks, register):
    register(slides={"disable-model-invocation": True})
    assert "slides" not in str(cli.json("route", REQUESTS["slides"])["candidates"])
    assert picks("/slides for Monday") == ["slides"]


@pytest.mark.parametrize(
    ("cost", "tier", "opt_in", "runs"),
    [
        ("premium", "", [], True),
        ("light", "light", [], True),
        ("medium", "light", ["slides"], False),
        ("medium", "medium", [], True),
        ("heavy", "medium", [], False),
        ("heavy", "light", ["slides"], True),
        ("premium", "light", ["premium"], True),
    ],
)
def test_cost_classes_need_a_tier_or_an_opt_in(picks, register, setting, cost, tier, opt_in, runs):
    register(slides={"cost_class": cost})
    setting(router_tier=tier, router_opt_in=opt_in)
    assert picks(REQUESTS["slides"]) == picks("/slides") == ["slides"] * runs


def test_declared_intents_filter_only_a_sure_classification(cli, register):
    register(slides={"intents": ["operations"]})
    sure, unsure = (
        cli.json("route", "make a slide deck"),
        cli.json("route", "speaker notes for PowerPoint animation docker"),
    )
    assert sure["intent"] == "documents" and "slides" not in str(sure["candidates"])
    assert unsure["intent"] == "" and "slides" in str(unsure["candidates"])
    assert "not an intent" in cli.fails("edit", "slides", "--intent", "juggling", "--yes")


def test_toning_down_raises_the_bar(cli, register, setting):
    task = "make the container smaller"
    setting(router_run_at=cli.json("route", task)["confidence"] - 0.01)
    assert [cli.json("route", text)["outcome"] == "run" for text in (task, f"/tone-down {task}")] == [True, False]
    setting(router_tone_down=True)
    assert cli.json("route", task)["outcome"] != "run"


def test_without_the_model_it_says_so_and_rebuilds_when_it_arrives(cli, register, setting, model):
    setting(router_model="nobody/no-such-model")
    ran = cli("route", REQUESTS["slides"])
    assert "run slides" in ran.out and "keywords alone" in ran.out and "cannot be fetched" in ran.err
    setting(router_model=model)
    assert cli.json("route", REQUESTS["slides"])["decided_by"] == "local index"


def test_one_admission_embeds_only_that_entry(cli, register, tmp_path, monkeypatch):
    cli("crawl", write(tmp_path / "s", skills("zebra")))
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    cli.admit("zebra")
    assert embedded and all("zebra" in text for text in embedded)


def test_eval_reports_failures_and_fits_thresholds(cli, register, tmp_path):
    cases = [{"task": REQUESTS["slides"], "expect": ["slides"]}, {"task": REQUESTS["mastodon"], "expect": ["slides"]}]
    write(tmp_path, {"cases.jsonl": lines([*cases, {"task": REQUESTS["pdf-forms"], "expect": []}])})
    figures = cli.json("eval", "cases.jsonl", "--fit", "--min", "50%")
    assert [figures[name] for name in ("hit@1", "hit@5", "wrong", "missed", "needless")] == [0.5, 1, 0.5, 0, 1]
    assert figures["confused"] == [{"expected": "slides", "picked": "mastodon", "times": 1}]
    assert figures["fitted"].keys() == {"run_at", "ask_at"}
    assert "under the minimum" in cli.fails("eval", "cases.jsonl", "--min", "0.9")


def test_a_preview_foresees_the_cases_that_an_admission_breaks(cli, register, tmp_path):
    task = "make a Keynote presentation with speaker notes"
    cli("cases", "add", write(tmp_path, {"c.jsonl": lines([{"task": task, "expect": ["slides"]}])}) / "c.jsonl")
    cli("want", "convert an Apple .key file to MP4")
    rival = skill(
        "keynote", description="Make a Keynote presentation with speaker notes, or convert Apple .key files to MP4."
    )
    cli("crawl", write(tmp_path / "s", {"SKILL.md": rival}))
    preview = cli.json("show", number := cli.waiting("keynote")["id"], "--preview")["preview"]
    assert (preview["stolen"], preview["wants_met"]) == (
        [{"task": task, "from": ["slides"]}],
        ["convert an Apple .key file to MP4"],
    )
    assert (
        preview["lookalikes"][0]["name"] == "slides" and preview["listing"]["total"] > preview["listing"]["characters"]
    )
    assert f"Decision 6 (admit keynote) broke 1 test case: “{task}”" in cli("admit", number, "--yes").err
    assert cli.json("edit", "keynote", "--as", "video", "--description", "Trim clips.", "--dry-run")["name"] == "video"


def test_picks_are_logged_and_request_text_only_by_opt_in(cli, picks, setting, home):
    picks(REQUESTS["slides"])
    picks("a private matter")
    assert "private" not in (home / "picks.jsonl").read_text()
    setting(router_log_requests=True)
    picks("book a flight to Lima")
    found = cli.json("insights")
    assert (found["requests"], found["unmet_requests"]) == (3, [{"request": "book a flight to Lima", "times": 1}])
    assert set(found["unused"]) == DESCRIPTIONS.keys() - {"slides"}


def ranking(outcome, *names):
    ranked = [{"name": name, "reason": "It fits."} for name in names]
    return message({"intent": "Documents", "ranking": ranked, "outcome": outcome, "confidence": 0.8})


def test_keys_alone_send_nothing(picks, claude, jev):
    assert (picks(REQUESTS["slides"]), claude.requests, jev.requests) == (["slides"], [], [])


@pytest.mark.parametrize(
    ("reply", "expected"), [(ranking("run", "pdf-forms", "slides"), ["pdf-forms"]), (ranking("none"), [])]
)
def test_claude_may_overrule_or_refuse_all(cli, register, claude, setting, reply, expected):
    setting(router_decider="claude", router_decider_seconds=30)
    claude.script = [reply]
    result = cli.json("route", REQUESTS["slides"])
    assert (result["picks"], result["decided_by"], result["intent"]) == (expected, "Claude", "documents")


@pytest.mark.parametrize(
    ("reply", "delay", "cause"),
    [(ranking("run", "invented"), 0, "not offered"), (api_error(500), 0, "failed"), (ranking("none"), 5, "too late")],
)
def test_the_local_result_stands_when_claude_fails(cli, register, claude, setting, reply, delay, cause):
    setting(router_decider="claude", router_decider_seconds=0.3 if delay else 30)
    claude.script, claude.delay = [reply], delay
    result = cli.json("route", REQUESTS["slides"])
    assert (result["picks"], result["decided_by"]) == (["slides"], "local index") and cause in result["why"]


@pytest.mark.parametrize(
    ("decider", "odds", "nouls", "expected", "requests"),
    [
        ("jev", 0.6, {}, ["pdf-forms"], 1),
        ("jev", 0.59, {}, [], 1),
        ("jev-two-pass", 0.5, {}, ["pdf-forms"], 2),
        ("jev-two-pass", 0.9, {"fits": 0.29}, [], 2),
        ("jev-two-pass", 0.9, {"gate::acts_on_user_system": 0, "gate::would_follow_documented_procedure": 0.6}, [], 1),
    ],
)
def test_jev_acts_at_its_floors(cli, register, jev, setting, decider, odds, nouls, expected, requests):
    setting(router_decider=decider, router_decider_seconds=30, router_jev_gateway="vercel")
    jev.favourite, jev.odds, jev.nouls = "pdf-forms", odds, nouls
    result = cli.json("route", REQUESTS["slides"])
    assert (result["picks"], result["decided_by"], len(jev.requests)) == (expected, "Jev", requests)
    assert jev.requests[0].json["model"] == "typesafe-ai/jev"


def test_jev_takes_a_large_register_in_groups_and_its_answers_are_checked(cli, register, jev, setting):
    register(*({"name": f"filler-{n}", "description": "Filler."} for n in range(85)))
    setting(router_decider="jev", router_decider_seconds=30, router_jev_whole_register=True)
    jev.favourite = "filler-70"
    assert cli.json("route", REQUESTS["slides"])["picks"] == ["filler-70"]
    assert sorted(len(request.json["questions"]["which"]["criteria"]) for request in jev.requests) == [2, 11, 41, 41]
    jev.answer = lambda request: Reply(
        200, {"model": "j", "usage": {"input_tokens": 1, "output_tokens": 1}, "answers": {}}
    )
    assert cli.json("route", REQUESTS["slides"])["decided_by"] == "local index"


@pytest.mark.parametrize("form", ["{}. {}.", "1. {}\n2. {}"])
def test_sentences_and_list_items_are_separate_asks(picks, form):
    assert picks(form.format("Fill in this PDF form", "Shrink the Docker image")) == ["pdf-forms", "docker-slim"]


def test_a_fence_ends_only_at_one_as_long(picks):
    assert picks(f"tidy this\n````\n```\n{REQUESTS['mastodon']}\n```\n````") == []
    assert picks(f"my notes say ~~~ anyway, {REQUESTS['pdf-forms']}") == ["pdf-forms"]


def test_a_preview_applies_policy_and_a_drop_blames_the_decision_that_caused_it(cli, register, tmp_path):
    case = {"task": REQUESTS["slides"], "expect": ["slides"]}
    cli("cases", "add", write(tmp_path, {"c.jsonl": lines([case])}) / "c.jsonl")
    assert cli.json("edit", "slides", "--intent", "operations", "--dry-run")["lost"][0]["task"] == case["task"]
    assert "Decision 6 (revoke slides) broke" in cli("revoke", "slides", "mastodon", "--yes").err


def test_a_decider_that_is_unsure_of_one_entry_does_not_run_it(cli, register, claude, setting):
    setting(router_decider="claude", router_decider_seconds=30)
    claude.script = [ranking("ask", "pdf-forms")]
    result = cli.json("route", REQUESTS["slides"])
    assert (result["outcome"], result["picks"]) == ("ask", ["pdf-forms", "slides"])
