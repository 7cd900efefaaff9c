"""Each key goes to its own service, and never through a proxy to loopback."""

import pytest

from skilldesk.backends.access import access_for
from skilldesk.settings.load import JudgeSettings
from tests.fakes.loopback import Loopback, Reply
from tests.programs import NOWHERE
from tests.support import REQUESTS, skills

pytestmark = pytest.mark.usefixtures("no_network_settings")


def test_nothing_for_loopback_reaches_a_proxy(cli, github, token, claude, jev, network, setting):
    setting(HTTP_PROXY=network.url, ALL_PROXY=network.url, router_decider="jev")
    github.add("example/skills", skills("slides"))
    cli("crawl", "example/skills")
    cli("judge")
    cli.admit("slides")
    cli("route", REQUESTS["slides"])
    assert claude.requests and jev.requests and network.hosts == []


def test_an_sdks_key_does_not_follow_a_redirect(cli, queued, setting):
    with Loopback() as other, Loopback(lambda request: Reply(307, headers={"Location": other.url})) as own:
        setting(ANTHROPIC_API_KEY="key", judge_api_url=own.url)
        assert "its key is not for" in cli("judge", code=None).err
    assert own.requests and not other.requests


def test_a_gateways_key_goes_to_the_gateway(cli, queued, claude, setting, monkeypatch):
    monkeypatch.delenv("SKILLDESK_JUDGE_API_URL")
    setting(ANTHROPIC_BASE_URL=claude.url)
    # Checked first, so that a fault sends nothing anywhere.
    assert access_for(JudgeSettings()).url == claude.url
    cli("judge")
    assert len(claude.requests) == 5


def test_a_gateways_headers_go_to_no_other_server(cli, queued, claude, setting):
    setting(ANTHROPIC_BASE_URL=NOWHERE, ANTHROPIC_CUSTOM_HEADERS="X-Gateway-Key: secret")
    cli("judge")
    assert claude.requests and not any("x-gateway-key" in request.headers for request in claude.requests)


def test_openais_key_goes_only_to_openai(cli, queued, setting):
    assert access_for(JudgeSettings(backend="openai", api_url="https://api.openai.com/v1")).key_variable == (
        "OPENAI_API_KEY"
    )
    with Loopback(lambda request: Reply(401)) as server:
        setting(judge_backend="openai", judge_api_url=server.url, judge_price_per_million=[0, 0], OPENAI_API_KEY="a")
        assert "SKILLDESK_MODEL_KEY" in cli("judge", code=None).err
        setting(SKILLDESK_MODEL_KEY="b")
        cli("judge", code=None)
    assert [request.headers.get("authorization") for request in server.requests] == [None, "Bearer b"]
