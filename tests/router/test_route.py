"""What the router makes of one request."""

import pytest

from skilldesk.router.entry import IndexEntry
from skilldesk.router.query.scope import entry_versions, stack_versions, version_fit
from skilldesk.router.ranking import rank
from tests.router.routers import router_of
from tests.support import REQUESTS

pytestmark = pytest.mark.usefixtures("model")
SLIDES = REQUESTS["slides"]


def picks(text, **more):
    return router_of().route(text, **more).picks


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_runs_its_entry(name):
    result = router_of().route(REQUESTS[name])
    assert (result.outcome, result.picks, result.decided_by) == ("run", [name], "local index")


@pytest.mark.parametrize("name", REQUESTS)
def test_the_quick_pass_of_a_large_register_keeps_the_right_entry_first(monkeypatch, name):
    monkeypatch.setattr(rank, "_SKETCHED_FROM", 1)
    monkeypatch.setattr(rank, "_CHECKED", 2)
    router = router_of()
    scores = rank.rough_scores(router.index, router.read(REQUESTS[name]).request, hits=1)
    assert scores.argmax() == router.index.numbers[name]
    assert (scores > -1).sum() == 2


@pytest.mark.parametrize(
    ("name", "in_use", "fit"),
    [
        ("django-5-patterns", "Django 5.1", 1),
        ("django-5-patterns", "Django 4.2", -1),
        ("django-4-to-5", "Django 4.2", 1),
        ("django-4-to-5", "Django 5.1", -1),
        ("django-4-to-5", "Django 3.2", -1),
        ("django-4-to-5", "Go 1.25", 0),
    ],
)
def test_an_entry_for_one_version_is_weighed_against_the_projects(name, in_use, fit):
    assert version_fit(entry_versions(name, ""), {}, stack_versions([in_use])) == fit


def test_a_result_says_why():
    why = router_of().route(REQUESTS["docker-slim"]).why
    assert all(part in why for part in ("Intent:", "docker", "Runner-up:"))


@pytest.mark.parametrize(
    "task",
    [
        "what is the capital of Peru?",
        "thanks!",
        "",
        "skip",
        "do it again",
        "make a zorp",
        "prepare the quarterly board update",
        "rename this variable\n```\npost a status to Mastodon\n```",
        f"tidy this\n````\n```\n{REQUESTS['mastodon']}\n```\n````",
        "open https://example.invalid/post/status/mastodon",
        "word " * 7000 + SLIDES * 2000,
    ],
    ids=lambda task: task[:20],
)
def test_nothing_runs_when_nothing_fits(task):
    assert picks(task) == []


def test_tildes_within_a_line_open_no_fence():
    assert picks(f"my notes say ~~~ anyway, {REQUESTS['pdf-forms']}") == ["pdf-forms"]


def test_close_options_are_asked_about():
    rivals = [IndexEntry(f"{tool}-tickets", f"Create a bug ticket in {tool}.") for tool in ("jira", "linear")]
    result = router_of(*rivals).route("create a bug ticket")
    assert (result.outcome, set(result.picks)) == ("ask", {"jira-tickets", "linear-tickets"})
    assert "jira-tickets" in result.question


@pytest.mark.parametrize("form", ["{}, then {}", "{}. {}.", "1. {}\n2. {}"])
def test_separate_asks_give_a_chain(form):
    assert picks(form.format("Fill in this PDF form", "Shrink the Docker image")) == ["pdf-forms", "docker-slim"]


def test_a_follow_up_is_read_with_the_request_before():
    assert picks("do it again", context=SLIDES) == ["slides"]


def test_spanish_task_words_are_known():
    assert picks("rellena los campos de este formulario PDF") == ["pdf-forms"]


def test_an_alias_stands_for_its_words(setting):
    setting(router_aliases={"zorp": "PowerPoint slide deck"})
    assert picks("make a zorp") == ["slides"]


def test_example_requests_help_an_entry_rank():
    examples = ["prepare the board update for this quarter", "quarterly update for the board"]
    assert router_of(slides={"examples": examples}).route("prepare the quarterly board update").picks == ["slides"]


def test_an_entry_for_users_only_runs_only_by_name():
    router = router_of(slides={"user_only": True})
    assert "slides" not in dict(router.route(SLIDES).candidates)
    assert router.route("/slides for Monday").picks == ["slides"]


@pytest.mark.parametrize(
    ("cost", "tier", "opt_in", "expected"),
    [
        ("premium", "", [], ["slides"]),
        ("light", "light", [], ["slides"]),
        ("medium", "light", ["slides"], []),
        ("medium", "medium", [], ["slides"]),
        ("heavy", "medium", [], []),
        ("heavy", "light", ["slides"], ["slides"]),
        ("premium", "light", ["premium"], ["slides"]),
    ],
)
def test_cost_classes_need_a_tier_or_an_opt_in(setting, cost, tier, opt_in, expected):
    setting(router_tier=tier, router_opt_in=opt_in)
    router = router_of(slides={"cost_class": cost})
    assert router.route(SLIDES).picks == router.route("/slides").picks == expected


@pytest.mark.parametrize(
    ("task", "intent", "is_candidate"),
    [("make a slide deck", "documents", False), ("speaker notes for PowerPoint animation docker", "", True)],
)
def test_declared_intents_filter_only_a_sure_classification(task, intent, is_candidate):
    result = router_of(slides={"intents": ["operations"]}).route(task)
    assert (result.intent, "slides" in dict(result.candidates)) == (intent, is_candidate)


def test_toning_down_raises_the_threshold(setting):
    task = "make the container smaller"
    setting(router_run_at=router_of().route(task).confidence - 0.01)
    assert router_of().route(task).outcome == "run"
    assert router_of().route(f"/tone-down {task}").outcome != "run"
    setting(router_tone_down=True)
    assert router_of().route(task).outcome != "run"
