import json

import pytest

from skilldesk.backends.faults import CallFailed
from skilldesk.backends.interface import Prompt, Usage
from skilldesk.backends.openai_api import OpenAiApi
from skilldesk.backends.prices import size_of
from skilldesk.judge.llm.reply import Grading
from skilldesk.settings.load import JudgeSettings
from tests.fakes.loopback import Reply
from tests.fakes.models import KEY, FakeChatServer, chat, trickled, verdict
from tests.programs import NOWHERE

PROMPT = Prompt("Judge it.", "A skill.", Grading, 100)


@pytest.fixture
def server():
    with FakeChatServer() as fake:
        yield fake


def backend(url, **settings):
    return OpenAiApi(JudgeSettings(backend="openai", api_url=url, model="qwen3", **settings))


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_a_server_is_found_however_its_address_ends(server, path):
    assert backend(server.url + path).complete(PROMPT).usage.output == 500


def test_a_server_gets_neither_anthropics_key_nor_tools(server, setting):
    setting(ANTHROPIC_API_KEY=KEY)
    backend(server.url).complete(PROMPT)
    assert KEY not in str(server.requests[0].headers) and "tools" not in server.requests[0].json


def test_thinking_is_no_part_of_the_answer(server):
    server.usual = lambda body: chat(f"<think>Well.</think>\n{json.dumps(verdict())}")
    assert backend(server.url).complete(PROMPT).read_as(Grading).steps.level == 4


@pytest.mark.parametrize(
    ("reason", "text", "failure"),
    [("length", "{", "cut off"), ("content_filter", "", "refused"), ("error", "", "failed part way")],
)
def test_only_a_reply_that_was_cut_off_keeps_its_text(server, reason, text, failure):
    server.usual = lambda body: chat("{", reason)
    completion = backend(server.url).complete(PROMPT)
    assert completion.text == text and failure in completion.failure


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(200, b"<html>"), "no chat completion"),
        (Reply(429, {"error": {"code": "insufficient_quota"}}), "no credit"),
        (trickled(chat(verdict())), "within 0.3 s"),
    ],
)
def test_a_fault_names_its_cause(server, reply, cause):
    server.usual = lambda body: reply
    with pytest.raises(CallFailed, match=cause):
        backend(server.url, timeout_seconds=0.3 if reply.trickle else 30).complete(PROMPT)


def test_a_server_that_is_not_there_is_named():
    with pytest.raises(CallFailed, match="Cannot reach qwen3"):
        backend(NOWHERE).complete(PROMPT)


def test_a_reply_with_no_count_is_charged_at_the_most(server):
    server.usual = lambda body: chat(verdict(), usage=False)
    api = backend(server.url)
    assert api.complete(PROMPT).usage == Usage(size_of(api.body(PROMPT)), 100)


def test_a_server_has_no_default_address():
    with pytest.raises(ValueError, match=r"judge\.api_url"):
        JudgeSettings(backend="openai")
