"""What the hook makes of a prompt, of the conversation so far, and of what the agent has installed."""

import io
import json
import sys
from pathlib import Path

import pytest

from skilldesk.laptop.hook import run, transcript
from skilldesk.router.route import Router
from tests.support import REQUESTS, skill, write

SLIDES = REQUESTS["slides"]


@pytest.fixture
def notes(monkeypatch):
    """Each note that the hook has ready, the last being the one that it sends when time allows."""

    def ask(prompt, *flags, **event):
        data = json.dumps({"prompt": prompt, "cwd": str(Path.cwd())} | event).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return [answer.note for answer in run._answers(list(flags), print)] or [""]

    return ask


@pytest.fixture
def note(notes):
    return lambda *arguments, **event: notes(*arguments, **event)[-1]


@pytest.fixture
def in_claude_code(setting, tmp_path):
    setting(CLAUDE_PROJECT_DIR=tmp_path)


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


def test_requests_are_told_from_commands_and_notifications(admitted, note):
    requests = ["## Task\n{}", "# Task\n\n{}", "/srv/app/Dockerfile {}", "+tone-down {}", "+1, {}", "+slides"]
    assert [form for form in requests if '"slides"' not in note(form.format(SLIDES))] == []
    others = ["<task-notification>\n<summary>{}</summary>", "# {}", "!{}", "/review {}", "/kit:review {}"]
    assert [form for form in others if note(form.format(SLIDES))] == []
    assert note(SLIDES, source="system") == note(SLIDES, skilldesk_noted=True) == ""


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
    assert transcript.previous_request(recorded(*rows), "yes do that") == SLIDES


def test_a_follow_up_is_routed_in_context_whatever_the_transcripts_size(admitted, note):
    with Path("long.jsonl").open("wb") as file:
        file.seek(8 * 1024**3)
        rows = [said(SLIDES), said("go on"), returned("x" * 9 * 1024**2)]
        file.write("".join(f"\n{json.dumps(row)}" for row in rows).encode() + b'\n{"type": "user", "mess')
    assert '"slides"' in note("yes do that", transcript_path="long.jsonl")
    Path("long.jsonl").write_bytes(b"")
    assert [note("yes do that", transcript_path=path) for path in ("long.jsonl", "missing", ".", None)] == [""] * 4


def test_a_skill_that_the_model_still_has_is_not_noted_again(note, tmp_path):
    file = write(tmp_path / "user/.claude/skills/deck", {"SKILL.md": skill("slides")}) / "SKILL.md"
    command = {"type": "function_call", "arguments": json.dumps({"cmd": f"cat {file}"})}
    loads = [
        [called("Skill", skill="deck")],
        [called("Read", file_path=str(file)), returned("Its text")],
        [said(f"Base directory for this skill: {file.parent}\n\nIts text", isMeta=True)],
        [said_to_codex(f"<skill>\n<name>slides</name>\n<path>{file}</path>\nIts text")],
        [{"type": "response_item", "payload": command}],
    ]
    assert [rows for rows in loads if note(SLIDES, "--installed", transcript_path=recorded(*rows))] == []
    not_loads = [
        [called("Skill", skill="deck-two"), said(f"is {file} any good?"), said(note(SLIDES, "--installed"))],
        [called("Read", file_path=str(file)), returned("Denied", is_error=True)],
        [called("Skill", skill="deck") | {"isSidechain": True}],
        [called("Skill", skill="deck"), {"type": "system", "subtype": "compact_boundary"}],
    ]
    assert [rows for rows in not_loads if not note(SLIDES, "--installed", transcript_path=recorded(*rows))] == []


def test_the_router_is_given_the_projects_stack(admitted, note, tmp_path, monkeypatch):
    stacks, route = [], Router.route
    monkeypatch.setattr(
        Router, "route", lambda *given, **named: stacks.append(named["stack"]) or route(*given, **named)
    )
    write(tmp_path / "shop", {".git/HEAD": "", "requirements.txt": "django==5.1.2", "docs/guide.md": ""})
    write(tmp_path / "user", {"old/requirements.txt": "flask"})
    for folder, expected in (("shop", True), ("shop/docs", True), ("user", False)):
        note(SLIDES, cwd=str(tmp_path / folder))
        assert ("Django 5.1" in stacks[-1], bool(stacks[-1])) == (expected, expected)


def test_keywords_are_ready_before_the_model_is_loaded(model, admitted, notes, tmp_path):
    write(tmp_path, {"user/.claude/skills/slides/SKILL.md": skill("slides")})
    for flags in ([], ["--installed"], ["--installed"]):
        first, *_, last = notes(SLIDES, *flags)
        assert "keywords alone" in first and "local index" in last


def test_an_installed_entry_is_named_for_the_skill_tool(cli, admitted, note, tmp_path, in_claude_code):
    write(tmp_path, {"user/.claude/skills/mastodon/SKILL.md": skill("mastodon", "The user's own.")})
    cli("export", "out")
    cli("sync", "out", "--agent", "claude-code", code=3)
    assert 'Skill tool, as "slides"' in note(SLIDES)
    assert "/approved/" in note(REQUESTS["mastodon"]) and "/approved/" in note(SLIDES, turn_id="codex")
    assert note("/slides") == ""
    write(tmp_path, {".claude/settings.json": json.dumps({"skillOverrides": {"slides": "off"}})})
    assert note(SLIDES) == ""


@pytest.mark.parametrize(
    ("place", "file", "off"),
    [
        ("user/.claude", "user/.claude/settings.json", '{"skillOverrides": {"slides": "off"}}'),
        ("user/.claude", ".claude/settings.local.json", '{"skillOverrides": {"slides": "user-invocable-only"}}'),
        ("plugin", ".claude/settings.json", '\ufeff{"enabledPlugins": {"kit@m": false}}'),
        ("user/.agents", "user/.codex/config.toml", '[[skills.config]]\nname = "slides"\nenabled = false'),
        ("user/.agents", "user/.codex/config.toml", '[[skills.config]]\npath = "FILE"\nenabled = false'),
    ],
)
def test_what_is_switched_off_is_not_suggested(note, tmp_path, place, file, off):
    plugins = json.dumps({"plugins": {"kit@m": [{"installPath": str(tmp_path / "plugin")}]}})
    main = tmp_path / place / "skills/slides/SKILL.md"
    write(tmp_path, {main: skill("slides"), "user/.claude/plugins/installed_plugins.json": plugins})
    assert "slides" in note(SLIDES, "--installed")
    write(tmp_path, {file: off.replace("FILE", str(main))})
    assert note(SLIDES, "--installed") == ""


def test_a_skill_that_codex_runs_only_by_name_is_not_suggested(note, tmp_path):
    policy = "policy:\n  allow_implicit_invocation: false"
    write(tmp_path / "user/.agents/skills/slides", {"SKILL.md": skill("slides"), "agents/openai.yaml": policy})
    assert note(SLIDES, "--installed") == "" and "slides" in note("+slides", "--installed")


def test_plugins_are_read_where_and_as_claude_code_reads_them(note, tmp_path, in_claude_code):
    listed = [{"name": "one", "source": "./kit"}, {"name": "two", "source": "./kit", "skills": ["./skills/deck"]}]
    known = {"m": {"source": {"source": "directory"}, "installLocation": str(tmp_path / "market")}}
    installs = {f"{row['name']}@m": [{"installPath": str(tmp_path / "cache")}] for row in listed}
    files = {
        "user/.claude/plugins/known_marketplaces.json": json.dumps(known),
        "user/.claude/plugins/installed_plugins.json": json.dumps({"plugins": installs}),
        "market/.claude-plugin/marketplace.json": json.dumps({"plugins": listed}),
        "market/kit/skills/deck/SKILL.md": skill("slides"),
        "market/kit/agents/file.md": skill("mastodon"),
        "cache/skills/pdf-forms/SKILL.md": skill("pdf-forms"),
        "user/.cursor/skills/docker-slim/SKILL.md": skill("docker-slim"),
    }
    write(tmp_path, files)
    slides = note(SLIDES, "--installed")
    assert 'Skill tool, as "one:deck"' in slides and "two:" not in slides
    assert 'Delegate to it as "one:mastodon"' in note(REQUESTS["mastodon"], "--installed")
    assert note(REQUESTS["pdf-forms"], "--installed") == note(REQUESTS["docker-slim"], "--installed") == ""
