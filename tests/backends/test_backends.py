"""Judging and deciding on other services than Anthropic's."""

import json

import pytest

from skilldesk.settings.load import JudgeSettings
from tests.fakes.loopback import Reply
from tests.fakes.models import KEY, FakeChatServer, chat, message, trickled, verdict
from tests.support import skill, write

pytestmark = pytest.mark.slow
BEDROCK = {"judge_model": "us.anthropic.claude-haiku-5-5", "AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_REGION": "us-east-1"}
VERTEX = {"CLOUDSDK_AUTH_ACCESS_TOKEN": KEY, "CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "ours"}


@pytest.fixture
def one(cli, tmp_path):
    cli("crawl", write(tmp_path / "one", {"SKILL.md": skill("slides")}))


@pytest.fixture
def server(setting):
    with FakeChatServer() as fake:
        setting(**fake.settings)
        yield fake


@pytest.mark.parametrize(
    ("backend", "variables", "name"),
    [("bedrock", BEDROCK, "bedrock:us.anthropic.claude-haiku-5-5"), ("vertex", VERTEX, "vertex:claude-haiku-5-5")],
)
def test_claude_on_a_cloud_is_named_on_its_verdicts(cli, one, claude, setting, backend, variables, name):
    setting(judge_backend=backend, ANTHROPIC_API_KEY="", **variables)
    # Bedrock is only asked for the schema, so its reply may be fenced.
    claude.usual = lambda body: message(f"```json\n{json.dumps(verdict())}\n```")
    assert cli.json("judge")["cost"] == pytest.approx(0.000385)
    assert cli.json("show", 1)["verdict"]["model"] == name
    assert ("format" in claude.requests[0].json["output_config"]) == (backend == "vertex")


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_a_chat_server_judges_and_gets_no_key_of_anthropic(cli, one, server, setting, path):
    setting(judge_api_url=server.url + path, ANTHROPIC_API_KEY=KEY)
    server.usual = lambda body: chat(f"<think>Well.</think>\n{json.dumps(verdict())}")
    assert cli.json("judge")["cost"] == 0.002
    assert (cli.waiting("slides")["judged_by"], cli.waiting("slides")["quality"]) == ("openai:qwen3", 75)
    assert KEY not in str(server.requests[0].headers) and "tools" not in server.requests[0].json


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (chat(verdict(level=9)), "not the JSON"),
        (chat("{", "length"), "cut off"),
        (Reply(200, b"<html>"), "no chat completion"),
        (Reply(429, {"error": {"code": "insufficient_quota"}}), "no credit"),
        (trickled(chat(verdict())), "within 0.3 s"),
    ],
)
def test_a_chat_server_meets_the_same_checks(cli, one, server, setting, reply, cause):
    setting(judge_timeout_seconds=0.3 if reply.trickle else 30)
    server.usual = lambda body: reply
    assert cause in cli("judge", code=None).err


def test_the_cap_holds_on_a_server_that_counts_no_tokens(cli, queued, server, setting):
    setting(judge_daily_budget_usd=0.05)
    server.usual = lambda body: chat(verdict(), usage=False)
    report = cli.json("judge")
    assert report["over_budget"] and 0 < report["cost"] <= 0.05


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"judge_backend": "openai"}, "[0, 0]"),
        ({"judge_backend": "vertex", "CLOUDSDK_AUTH_ACCESS_TOKEN": KEY, "CLOUD_ML_REGION": ""}, "region"),
    ],
)
def test_a_back_end_that_is_half_set_up_says_what_is_missing(cli, one, setting, variables, cause):
    setting(**variables)
    assert cause in cli.fails("judge")


def test_a_chat_server_has_no_default_address():
    with pytest.raises(ValueError, match=r"judge\.api_url"):
        JudgeSettings(backend="openai")


def test_the_judges_back_end_can_decide_a_route(cli, admitted, server, setting):
    setting(router_decider="judge", router_decider_seconds=60)
    ranking = {"intent": "", "ranking": [{"name": "mastodon", "reason": "Posts."}], "outcome": "run", "confidence": 0.9}
    server.usual = lambda body: chat(json.dumps(ranking))
    result = cli.json("route", "post my slide deck")
    assert result["picks"] == ["mastodon"] and result["decided_by"].startswith("openai:")
