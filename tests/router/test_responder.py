"""The one function behind every way of asking."""

import pytest

import skilldesk
from skilldesk.home import Home
from skilldesk.router.index.published import Published
from skilldesk.router.live import LiveRouter
from skilldesk.router.responder import Responder
from skilldesk.router.route import Router
from skilldesk.settings.load import load_settings
from tests.router.routers import router_of
from tests.support import REQUESTS

SLIDES = REQUESTS["slides"]


@pytest.fixture
def responder(admitted, home):
    return Responder.of(LiveRouter(Home(home), load_settings().router))


def test_an_entry_that_is_revoked_while_it_decides_is_not_named(responder, home, monkeypatch):
    route = Router.route

    def route_while_revoking(*arguments, **named):
        Published(Home(home)).withdraw(["slides"], 99)
        return route(*arguments, **named)

    monkeypatch.setattr(Router, "route", route_while_revoking)
    answer = responder.route(SLIDES)
    assert (answer.result.picks, answer.entries) == ([], [])
    assert "slides" not in dict(answer.result.candidates)
    assert "slides" not in answer.result.why


def test_an_earlier_result_is_not_confirmed_after_a_revocation(responder, home):
    result = responder.route(SLIDES).result
    Published(Home(home)).withdraw(["slides"], 99)
    assert responder.confirm(result).entries == []


def test_it_can_be_narrowed_to_some_entries(responder):
    assert list(dict(responder.within([], ["mastodon"]).route(SLIDES).result.candidates)) in (["mastodon"], [])


def test_no_decider_hears_of_an_agents_own_command(claude, setting):
    setting(router_decider="claude")
    Responder(router_of()).route(f"/compact {SLIDES}")
    assert claude.requests == []


def test_the_library_answers_as_the_command_does(cli, admitted):
    assert skilldesk.route("+mastodon hi") == cli.json("route", "+mastodon hi")
    assert skilldesk.route("+mastodon hi")["picks"] == ["mastodon"]


def test_the_library_raises_where_there_is_nothing_to_route_over():
    with pytest.raises(skilldesk.SkilldeskError, match="no index"):
        skilldesk.route(SLIDES)


@pytest.mark.parametrize("prompt", ["!{}", "# {}", "/compact {}", "<task-notification>{}"])
def test_what_the_hook_passes_over_gets_nothing_anywhere(responder, prompt):
    assert responder.route(prompt.format(REQUESTS["slides"])).result.picks == []
