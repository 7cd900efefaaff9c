"""Each back end, as it is set up by default, gives verdicts or says which setting is at fault."""

import json

import pytest

from skilldesk.backends.faults import Service
from skilldesk.backends.interface import Prompt
from skilldesk.backends.openai_api import OpenAiApi
from skilldesk.settings.load import JudgeSettings
from tests.crawler.crawling import crawl, waiting
from tests.fakes.models import VERTEX_POLICY, api_error, message
from tests.judge.judging import crawl_one, judge, verdicts
from tests.support import skill, skills, write

LONG = {"SKILL.md": skill("slides", "Keep each slide to one idea, and say where its figures come from.\n" * 300)}


def test_a_verdict_on_a_prompt_that_ollama_cut_short_is_refused(chat_server):
    crawl_one(LONG)
    chat_server.context = 4096
    report = judge()
    assert "OLLAMA_CONTEXT_LENGTH" in report.error
    assert (report.cost, report.set_aside_usd) == (pytest.approx(0.00305), 0)
    assert (verdicts(), waiting("slides").judged_by) == ([], "local")
    chat_server.context = 32768
    assert judge().judged == 1


def test_a_400_for_a_small_context_is_a_settings_fault_and_is_tried_again(chat_server, tmp_path):
    crawl_one(LONG)
    crawl(write(tmp_path / "short", skills("mastodon")))
    chat_server.context = 4096
    chat_server.truncates = False
    for _ in range(4):
        (failure,) = judge().unjudged
        assert "judge.read_bytes" in failure.reason
    assert waiting("mastodon").judged_by == "openai:qwen3"
    chat_server.context = None
    assert judge().judged == 1


@pytest.mark.slow
def test_a_server_that_takes_one_call_at_a_time_judges_all(chat_server, setting, tmp_path):
    crawl(write(tmp_path / "many", skills(*(f"job{number}" for number in range(6)))))
    chat_server.delay = 0.5
    setting(judge_timeout_seconds=1.6)
    assert judge().judged == 6


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"api_url": "http://gpu.internal:11434", "price_per_million": (0, 0)}, 1),
        ({"api_url": "http://localhost:8000", "concurrency": 8}, 8),
        ({"api_url": "https://models.example.com", "price_per_million": (1, 2)}, 4),
    ],
)
def test_only_a_teams_own_server_gets_one_call_at_a_time(settings, expected):
    assert JudgeSettings(backend="openai", **settings).concurrency == expected


def test_a_reasoning_model_behind_any_name_judges(chat_server):
    crawl_one()
    chat_server.reasons = True
    assert judge().judged == 1
    sent = chat_server.requests[-1].json
    assert (sent["reasoning_effort"], sent["response_format"]["json_schema"]["strict"]) == ("low", True)


def test_a_model_that_takes_no_effort_is_asked_without_one(chat_server):
    chat_server.reasons = False
    backend = OpenAiApi(JudgeSettings(backend="openai", api_url="https://ours.openai.azure.com", model="chat"))
    assert backend.url == "https://ours.openai.azure.com/openai/v1/chat/completions"
    backend.url = f"{chat_server.url}/v1/chat/completions"
    assert backend.complete(Prompt("Say hello.", "Hello.", None, 100)).text
    assert ["reasoning_effort" in request.json for request in chat_server.requests] == [True, False]
    assert "max_completion_tokens" in chat_server.requests[-1].json


def test_a_services_remedy_is_not_cut_off():
    fault = Service("Vertex AI", "NO_KEY", "the credentials").fault(400, json.dumps(VERTEX_POLICY.body))
    assert "contact your organization administrator" in str(fault)


def test_again_tries_what_was_set_aside(cli, claude):
    crawl_one()
    claude.script = [api_error(400, "too odd")]
    assert [judge().judged for _ in range(2)] == [0, 0]
    assert cli.json("judge", "--again")["judged"] == 1


def test_a_run_whose_every_skill_is_declined_is_partial(cli, claude, github):
    crawl_one()
    claude.usual = lambda body: message("", "refusal")
    ran = cli("run", code=3)
    assert "Run partial" in ran.out and "it refused" in ran.err
