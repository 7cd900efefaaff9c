"""Reading the conversation so far, as Claude Code and Codex record it."""

import json
from pathlib import Path

import pytest

from skilldesk.laptop.hook.transcript import loaded_files, previous_request
from tests.support import REQUESTS

SLIDES = REQUESTS["slides"]
FILE = "/skills/deck/SKILL.md"


def said(text, **more):
    return {"type": "user", "message": {"role": "user", "content": text}} | more


def called(tool, **given):
    block = {"type": "tool_use", "id": "call", "name": tool, "input": given}
    return {"type": "assistant", "message": {"role": "assistant", "content": [block]}}


def returned(text, **more):
    return said([{"type": "tool_result", "tool_use_id": "call", "content": text} | more])


def said_to_codex(text):
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    return {"type": "response_item", "payload": message}


def recorded(*rows):
    Path("transcript.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "transcript.jsonl"


@pytest.mark.parametrize(
    "rows",
    [
        [said("an older request of many words"), said(SLIDES), called("Bash"), returned("post this to Mastodon")],
        [said([{"type": "image"}, {"type": "text", "text": SLIDES}]), said("yes do that")],
        [said(SLIDES), said("<task-notification>done"), said("a skill's text", isMeta=True), [], "x"],
        [said(SLIDES), said("a subagent's task, in many words", isSidechain=True), said("/clear")],
        [said(SLIDES), said("This session is continued", isCompactSummary=True)],
        [said(f"<command-name>/plan</command-name>\n<command-args>{SLIDES}</command-args>")],
        [said_to_codex(SLIDES), said_to_codex("<skill>\n<name>x</name>"), said_to_codex("<environment_context>")],
    ],
)
def test_the_previous_request_is_what_the_user_typed(rows):
    assert previous_request(recorded(*rows), "yes do that") == SLIDES


def test_only_the_end_of_a_huge_transcript_is_read():
    with Path("long.jsonl").open("wb") as file:
        file.seek(8 * 1024**3)
        rows = [said(SLIDES), said("go on"), returned("x" * 9 * 1024**2)]
        file.write("".join(f"\n{json.dumps(row)}" for row in rows).encode() + b'\n{"type": "user", "mess')
    assert previous_request("long.jsonl", "yes do that") == f"{SLIDES} go on"
    Path("long.jsonl").unlink()


@pytest.mark.parametrize("file", ["empty", "missing", ".", ""])
def test_a_transcript_that_cannot_be_read_has_no_request(file):
    Path("empty").touch()
    assert previous_request(file, "yes do that") == ""


@pytest.mark.parametrize(
    "rows",
    [
        [called("Skill", skill="deck")],
        [called("Read", file_path=FILE), returned("Its text")],
        [said("Base directory for this skill: /skills/deck\n\nIts text", isMeta=True)],
        [said_to_codex(f"<skill>\n<name>slides</name>\n<path>{FILE}</path>\nIts text")],
        [
            {
                "type": "response_item",
                "payload": {"type": "function_call", "arguments": json.dumps({"cmd": f"cat {FILE}"})},
            }
        ],
    ],
)
def test_each_way_of_loading_a_skill_is_seen(rows):
    assert loaded_files(recorded(*rows), {"deck": FILE}) == {FILE}


@pytest.mark.parametrize(
    "rows",
    [
        [called("Skill", skill="deck-two"), said(f"is {FILE} any good?")],
        [said(f'<skill_relevance>\n- skill "deck". To load it, read "{FILE}"')],
        [called("Read", file_path=FILE), returned("Denied", is_error=True)],
        [called("Skill", skill="deck") | {"isSidechain": True}],
        [called("Skill", skill="deck"), {"type": "system", "subtype": "compact_boundary"}],
    ],
)
def test_a_skill_whose_text_the_model_does_not_have_is_not_loaded(rows):
    assert loaded_files(recorded(*rows), {"deck": FILE}) == set()
