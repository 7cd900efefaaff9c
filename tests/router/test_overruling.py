"""A remote model that may overrule the local result."""

import pytest

from skilldesk.router.entry import IndexEntry
from tests.fakes.loopback import Reply
from tests.fakes.models import api_error, message
from tests.router.routers import router_of
from tests.support import REQUESTS

pytestmark = pytest.mark.usefixtures("model")
SLIDES = REQUESTS["slides"]


def ranking(outcome, *names):
    ranked = [{"name": name, "reason": "It fits."} for name in names]
    return message({"intent": "Documents", "ranking": ranked, "outcome": outcome, "confidence": 0.8})


def test_keys_alone_send_nothing(claude, jev):
    assert (router_of().route(SLIDES).picks, claude.requests, jev.requests) == (["slides"], [], [])


@pytest.mark.parametrize(
    ("reply", "outcome", "picks"),
    [
        (ranking("run", "pdf-forms", "slides"), "run", ["pdf-forms"]),
        (ranking("none"), "none", []),
        # Unsure of one entry, it does not run it.
        (ranking("ask", "pdf-forms"), "ask", ["pdf-forms", "slides"]),
    ],
)
def test_claude_may_overrule(claude, setting, reply, outcome, picks):
    setting(router_decider="claude", router_decider_seconds=30)
    claude.script = [reply]
    result = router_of().route(SLIDES)
    assert (result.outcome, result.picks, result.decided_by, result.intent) == (outcome, picks, "Claude", "documents")


@pytest.mark.parametrize(
    ("reply", "delay", "cause"),
    [(ranking("run", "invented"), 0, "not offered"), (api_error(500), 0, "failed"), (ranking("none"), 5, "too late")],
)
def test_the_local_result_stands_when_claude_fails(claude, setting, reply, delay, cause):
    setting(router_decider="claude", router_decider_seconds=0.1 if delay else 30)
    claude.script = [reply]
    claude.delay = delay
    result = router_of().route(SLIDES)
    assert (result.picks, result.decided_by) == (["slides"], "local index")
    assert cause in result.why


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
def test_jev_acts_at_its_floors(jev, setting, decider, odds, nouls, expected, requests):
    setting(router_decider=decider, router_decider_seconds=30, router_jev_gateway="vercel")
    jev.favourite = "pdf-forms"
    jev.odds = odds
    jev.nouls = nouls
    result = router_of().route(SLIDES)
    assert (result.picks, result.decided_by, len(jev.requests)) == (expected, "Jev", requests)
    assert jev.requests[0].json["model"] == "typesafe-ai/jev"


def test_jev_takes_a_large_register_in_groups(jev, setting):
    setting(router_decider="jev", router_decider_seconds=30, router_jev_whole_register=True)
    jev.favourite = "filler-70"
    fillers = [IndexEntry(f"filler-{number}", "Filler.") for number in range(85)]
    assert router_of(*fillers, with_model=False).route(SLIDES).picks == ["filler-70"]
    assert sorted(len(request.json["questions"]["which"]["criteria"]) for request in jev.requests) == [2, 11, 41, 41]


def test_the_local_result_stands_when_jev_leaves_a_question_out(jev, setting):
    setting(router_decider="jev", router_decider_seconds=30)
    empty = {"model": "j", "usage": {"input_tokens": 1, "output_tokens": 1}, "answers": {}}
    jev.answer = lambda request: Reply(200, empty)
    assert router_of().route(SLIDES).decided_by == "local index"
