"""`doctor --live` against the stand-ins."""

import pytest

from skilldesk.judge.llm.budget import spent_today
from tests.fakes.loopback import Loopback, Reply
from tests.fakes.models import NO_CREDIT, message
from tests.programs import NOWHERE


def live(cli, code=0):
    rows = cli.json("doctor", "--live", code=code)
    return {row["name"].removeprefix("live: "): row for row in rows if row["name"].startswith("live: ")}


def test_without_the_option_nothing_is_called(cli, claude, github):
    cli("doctor")
    assert claude.requests == github.requests == []


def test_each_configured_service_gets_one_call_after_its_cost_is_told(cli, claude, github, jev, setting, desk):
    with Loopback(lambda request: Reply(200, {"authorization_endpoint": NOWHERE})) as others:
        setting(router_decider="jev", daily_webhook_url=f"{others.url}/hook", signin_metadata_url=f"{others.url}/meta")
        ran = cli("doctor", "--live")
    assert "claude-haiku-5-5 answers once as the judge, for at most $0.00" in ran.err
    assert [len(fake.requests) for fake in (claude, github, jev, others)] == [1, 1, 1, 2]
    assert ran.out.count("live: ") == 5
    assert spent_today(desk) == pytest.approx(0.00035)


@pytest.mark.parametrize(
    ("variables", "service", "remedy"),
    [
        ({"ANTHROPIC_API_KEY": "wrong"}, "judge", "Set a valid key"),
        ({"judge_model": "claude-unknown"}, "judge", "judge.price_per_million"),
        ({"judge_daily_budget_usd": 0}, "judge", "judge.daily_budget_usd"),
        ({"GITHUB_TOKEN": "wrong"}, "GitHub", "Set a valid token"),
        ({"router_decider": "jev", "TYPESAFE_API_KEY": "wrong"}, "decider", "Check TYPESAFE_API_KEY"),
        ({"router_decider": "jev", "router_jev_url": NOWHERE}, "decider", "router.jev_url"),
        ({"router_decider": "claude", "router_claude_url": NOWHERE}, "decider", "Cannot reach Claude"),
        ({"daily_webhook_url": NOWHERE}, "webhook", "daily.webhook_url"),
        ({"signin_metadata_url": NOWHERE}, "sign-in", "signin.metadata_url"),
    ],
)
def test_a_failure_is_explained_and_the_other_calls_are_made(
    cli, claude, github, jev, setting, variables, service, remedy
):
    setting(**variables)
    checks = live(cli, code=1)
    assert remedy in checks.pop(service)["detail"]
    assert {check["status"] for check in checks.values()} == {"ok"}


@pytest.mark.parametrize(("reply", "cause"), [(NO_CREDIT, "Add credit"), (message("Fine."), "not the JSON")])
def test_a_model_that_gives_no_verdict_fails(cli, claude, github, reply, cause):
    claude.script = [reply]
    assert cause in live(cli, code=1)["judge"]["detail"]


def test_ollamas_default_context_is_noticed(cli, chat_server, github):
    chat_server.context = 4096
    assert "OLLAMA_CONTEXT_LENGTH" in live(cli, code=1)["judge"]["detail"]
    chat_server.context = 8192
    assert live(cli)["judge"]["status"] == "ok"
