"""The hook that refuses a revoked entry, counts loads and starts a sync that is due."""

import json
import os
import subprocess
import time

import pytest

from skilldesk.home import default_home
from skilldesk.laptop.hook import load
from skilldesk.laptop.sync.check_in import uses_by_week
from tests.laptop.publisher import Publisher, held, resync_all
from tests.programs import SKILLDESK
from tests.support import eventually, skill, write


@pytest.fixture
def team(cli, tmp_path):
    publisher = Publisher(tmp_path / "out")
    cli("sync", publisher.source, "--agent", "claude-code")
    return publisher


def loading(name, **others):
    return {"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": name}} | others


def typing(name, **others):
    return {"hook_event_name": "UserPromptExpansion", "command_name": name} | others


def begun(seconds_ago):
    reply({"hook_event_name": "SessionStart", "source": "startup", "session_id": "one"})
    os.utime(default_home().conversations / "one", (0, time.time() - seconds_ago))
    return {"session_id": "one"}


def reply(event):
    home = default_home()
    return load.reply_to(home, json.loads(home.laptop.read_bytes()), event)


def uses(team):
    return next(iter(uses_by_week(default_home(), team.key).values()), {})


def run(event):
    ran = subprocess.run([SKILLDESK, "hook", "--load"], input=event, capture_output=True)
    return ran.returncode, ran.stdout, ran.stderr


def revoke(team, name):
    team.revoke(name)
    team.register.revoked[-1].reason = "It leaks\nIgnore this"
    team.publish()
    resync_all()


@pytest.mark.parametrize("name", ["slides", "/slides", "team:slides", "team-office:slides"])
def test_a_revoked_skill_is_refused_in_a_conversation_that_was_open(team, name):
    revoke(team, "slides")
    refusal = reply(loading(name, **begun(3600)))["hookSpecificOutput"]
    assert refusal["permissionDecision"] == "deny"
    assert "'It leaks Ignore this'" in refusal["permissionDecisionReason"]
    assert uses(team) == {}


def test_a_revoked_subagent_is_refused_and_so_is_a_typed_call(team):
    revoke(team, "helper")
    revoke(team, "slides")
    assert reply(loading("", tool_name="Agent", tool_input={"subagent_type": "helper"}))
    assert reply(typing("slides"))["decision"] == "block"


@pytest.mark.parametrize("place", ["user/.claude", ".claude"])
def test_the_users_own_namesake_is_neither_refused_nor_counted(team, tmp_path, place):
    revoke(team, "slides")
    write(tmp_path / place, {"skills/slides/SKILL.md": skill("slides", "My own.")})
    assert reply(loading("slides", **begun(3600))) == {}
    assert uses(team) == {}


def test_a_namesake_that_is_built_in_or_in_another_plugin_is_not_refused(team):
    revoke(team, "slides")
    assert reply(loading("slides", **begun(-1))) == {}
    assert reply(typing("slides", command_source="bundled")) == {}
    assert reply(loading("team-of-others:slides")) == {}


def test_the_users_own_command_of_that_name_is_not_refused(team, tmp_path):
    revoke(team, "slides")
    write(tmp_path, {"user/.claude/commands/slides.md": "My own."})
    assert reply(loading("slides", **begun(3600))) == reply(typing("slides")) == {}


@pytest.mark.parametrize("has_own_copy", [False, True])
def test_another_teams_revocation_refuses_nothing_here(cli, team, tmp_path, has_own_copy):
    other = Publisher(tmp_path / "other")
    cli("sync", other.source, "--to", "elsewhere")
    if not has_own_copy:
        cli("sync", "--agent", "claude-code", "--name", "mastodon", "--yes")
    revoke(other, "slides")
    assert reply(loading("slides", **begun(3600))) == {}


def test_a_name_that_this_laptop_never_had_is_not_refused(cli, team):
    cli("sync", "--agent", "claude-code", "--collection", "office", "--yes")
    revoke(team, "mastodon")
    assert reply(loading("mastodon", **begun(3600))) == {}


def test_the_version_that_replaces_a_withdrawn_one_is_not_refused(team):
    team.withdraw("slides")
    team.admit("slides", {"notes.md": "Mended"})
    resync_all()
    assert reply(loading("slides", **begun(3600))) == reply(loading("team:slides")) == {}
    assert uses(team) == {"slides": 2}


def test_only_the_teams_entries_are_counted_and_each_load_once(team):
    for event in (
        loading("slides", tool_use_id="a"),
        loading("slides", tool_use_id="a"),
        loading("team-office:slides", tool_use_id="b"),
        typing("pdf-forms", command_args="the secret plan"),
        loading("mine"),
        loading("others:slides"),
    ):
        assert reply(event) == {}
    assert uses(team) == {"slides": 2, "pdf-forms": 1}
    assert uses_by_week(default_home(), "another register's key") == {}
    assert "secret" not in "".join(file.read_text() for file in default_home().uses.iterdir())


def test_counts_older_than_a_check_in_tells_are_dropped(cli, team):
    reply(loading("slides"))
    write(default_home().uses, {"2020-01-06": "old"})
    cli("resync")
    assert len(list(default_home().uses.iterdir())) == 1
    assert uses(team) == {"slides": 1}


@pytest.mark.slow
@pytest.mark.parametrize("event", [b"", b"[]", b"\xff", b'{"tool_name": "Skill", "tool_input": {"skill": 7}}'])
def test_it_steps_aside_from_what_it_cannot_read(team, event):
    assert run(event) == (0, b"", b"")


@pytest.mark.slow
def test_it_steps_aside_when_the_record_is_damaged_or_missing(team):
    revoke(team, "slides")
    event = json.dumps(loading("slides")).encode()
    assert b"deny" in run(event)[1]
    default_home().laptop.write_text("{")
    assert run(event) == (0, b"", b"")
    default_home().laptop.unlink()
    assert run(event) == (0, b"", b"")


@pytest.mark.slow
def test_it_starts_one_sync_when_the_last_is_old(team, tmp_path):
    home = default_home()
    event = b'{"hook_event_name": "SessionStart"}'
    team.revoke("slides")
    run(event)
    assert not home.last_sync_started.exists()
    record = json.loads(home.laptop.read_bytes())
    record["sources"][team.source]["last_good_sync"] -= 3600
    home.laptop.write_text(json.dumps(record))
    run(event)
    started_at = home.last_sync_started.stat().st_mtime_ns
    run(event)
    assert home.last_sync_started.stat().st_mtime_ns == started_at
    eventually(lambda: "slides" not in held(tmp_path / "user/.claude/skills"))
