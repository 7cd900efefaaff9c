"""What real agents see and load, under a company's policy too: each skill once, counted, and never once revoked."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests import clients
from tests.conftest import tool
from tests.programs import SKILLDESK, hook, serving
from tests.support import REQUESTS, GitRepository, write

NAME = "pdf-forms"
ITS_TEXT = "Run `pdf-forms --check`"
ITS_DESCRIPTION = "Use when a PDF has form fields"
REASON = "It leaks the forms"
PLUGINS_ONLY = {"strictPluginOnlyCustomization": True}


@pytest.fixture
def user(tmp_path):
    (tmp_path / "project").mkdir()
    files = {".gemini/settings.json": json.dumps(clients.GEMINI_SETTINGS), ".claude/settings.json": "{}"}
    return write(tmp_path / "user", files)


@pytest.fixture
def team(teammate, home, monkeypatch):
    """A server, and a laptop that has skilldesk on its PATH."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(SKILLDESK).parent}")

    desk = {"SKILLDESK_HOME": str(home)}

    def at_the_desk(*arguments):
        ran = subprocess.run([SKILLDESK, *arguments], env=os.environ | desk, capture_output=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def resync():
        subprocess.run([SKILLDESK, "resync"], check=True, capture_output=True)

    def revoke():
        at_the_desk("revoke", NAME, "--reason", REASON, "--share-reason", "--yes")
        resync()

    def uses():
        resync()
        return {row["name"]: row["uses"] for row in json.loads(at_the_desk("insights", "--json"))["used"]}

    with serving(desk) as server:
        yield SimpleNamespace(url=server.url, export=teammate.source, at_the_desk=at_the_desk, revoke=revoke, uses=uses)


@pytest.fixture
def claude_code(llm, user, tmp_path):
    def ask(prompt, policy=None, loads=""):
        llm.turns.clear()
        llm.wants = loads
        # Given by its flag, a policy can only restrict. What it requires must come as settings.
        flags = ["--managed-settings", json.dumps(policy), "--settings", json.dumps(policy)] if policy else []
        waiting = {"CLAUDE_CODE_SYNC_PLUGIN_INSTALL": "1"} if policy and "enabledPlugins" in policy else {}
        where = {"model": llm.url, "project": tmp_path / "project", "variables": waiting}
        said = clients.claude_code(user, "-p", prompt, *flags, **where)
        return llm.turns[-1] if llm.turns else said

    return ask


def warm_up():
    """A first prompt builds the index, which on a busy machine takes longer than Claude Code waits for a hook."""
    assert "slides" in hook(REQUESTS["slides"])


def as_the_console_would(user, policy):
    """`connect` reads this copy of an organisation's settings, which Claude Code keeps."""
    write(user, {".claude/remote-settings.json": json.dumps(policy)})


def test_claude_code_is_refused_a_skill_that_is_revoked_during_its_conversation(cli, team, claude_code, llm):
    cli("connect", team.url, "--agent", "claude-code", "--yes")
    assert ITS_TEXT in claude_code("hello", loads=NAME)
    assert ITS_TEXT in claude_code(f"/{NAME} for the secret project")
    assert team.uses() == {NAME: 2}
    llm.meanwhile = team.revoke
    assert ITS_TEXT not in claude_code("hello", loads=NAME)


def test_claude_codes_own_skill_loads_once_the_teams_namesake_is_revoked(cli, team, claude_code):
    team.at_the_desk("edit", NAME, "--as", "simplify", "--yes")
    cli("connect", team.url, "--agent", "claude-code", "--yes")
    team.at_the_desk("revoke", "simplify", "--yes")
    cli("resync")
    sent = claude_code("hello", loads="simplify")
    assert "Launching skill: simplify" in sent and "has revoked" not in sent


def test_a_revoked_skill_that_a_checkout_brings_back_is_refused_with_the_reason(cli, team, claude_code, user, tmp_path):
    cli("connect", team.url, "--agent", "claude-code", "--yes")
    copy = {f".claude/skills/{NAME}/SKILL.md": (user / f".claude/skills/{NAME}/SKILL.md").read_bytes()}
    team.revoke()
    write(tmp_path / "project", copy)
    for sent in (claude_code("hello", loads=NAME), claude_code(f"/{NAME}")):
        assert REASON in sent and ITS_TEXT not in sent


def test_the_policys_plugin_arrives_over_git_is_counted_and_is_refused_once_revoked(
    cli, team, claude_code, llm, user, tmp_path
):
    repository = GitRepository(tmp_path / "team.git").commit_folder(team.export)
    printed = team.at_the_desk("policy", f"{repository.url}#main", "--collection", "office")
    policy = json.loads(printed) | PLUGINS_ONLY
    called = f"team-skills-office:{NAME}"
    assert ITS_TEXT in claude_code("hello", policy, loads=called), "with nothing installed"
    as_the_console_would(user, policy)
    cli("connect", team.url, "--agent", "claude-code", "--yes")
    assert not (user / ".claude/skills").exists()
    warm_up()
    sent = claude_code(REQUESTS[NAME], policy)
    assert sent.count("<skill_relevance>") == 1 and f'as "{called}"' in sent and ITS_TEXT in sent
    assert team.uses() == {NAME: 1}
    llm.meanwhile = team.revoke
    sent = claude_code("hello", policy, loads=called)
    assert REASON in sent and ITS_TEXT not in sent
    assert team.uses() == {NAME: 1}


def test_with_nothing_installed_an_update_takes_a_revoked_skill_away(team, claude_code, user, tmp_path):
    repository = GitRepository(tmp_path / "team.git").commit_folder(team.export)
    policy = json.loads(team.at_the_desk("policy", f"{repository.url}#main")) | PLUGINS_ONLY
    assert ITS_DESCRIPTION in claude_code("hello", policy)
    team.at_the_desk("revoke", NAME, "--yes")
    repository.commit_folder(team.export)
    clients.claude_code(user, "plugin", "marketplace", "update", "team-skills")
    sent = claude_code("hello", policy)
    assert ITS_DESCRIPTION not in sent and "team-skills:slides" in sent


@pytest.mark.parametrize("successor", ["", "paperwork"])
def test_a_collections_plugin_follows_its_rename_or_goes_with_it(team, claude_code, user, successor):
    clients.claude_code(user, "plugin", "marketplace", "add", team.export)
    clients.claude_code(user, "plugin", "install", "team-skills-office@team-skills")
    if successor:
        team.at_the_desk("collection", "add", successor, "slides", NAME, "--yes")
    team.at_the_desk("collection", "remove", "office", "--yes")
    clients.claude_code(user, "plugin", "validate", "--strict", team.export)
    sent = claude_code("hello")
    assert "team-skills-office:" not in sent
    assert (f"team-skills-paperwork:{NAME}" in sent) == bool(successor)


def test_under_a_policy_of_plugins_only_connect_makes_plugins(cli, team, claude_code, llm, user):
    cli("connect", team.url, "--agent", "claude-code", "--yes")
    assert ITS_DESCRIPTION not in claude_code("hello", PLUGINS_ONLY)
    as_the_console_would(user, PLUGINS_ONLY)
    assert "policy" in [row["name"] for row in cli.json("doctor", code=1) if row["status"] == "failed"]
    cli("connect", team.url, "--yes")
    assert cli.json("connect", team.url)["changes"] == []
    cli("doctor")
    warm_up()
    sent = claude_code(REQUESTS[NAME], PLUGINS_ONLY)
    assert sent.count("<skill_relevance>") == 1 and f'as "team-skills:{NAME}"' in sent and ITS_TEXT in sent
    assert team.uses() == {NAME: 1}
    llm.meanwhile = team.revoke
    sent = claude_code("hello", PLUGINS_ONLY, loads=f"team-skills:{NAME}")
    assert REASON in sent and ITS_TEXT not in sent
    assert ITS_DESCRIPTION not in claude_code("hello", PLUGINS_ONLY)
    cli("disconnect", "--yes")
    assert "team-skills:" not in claude_code("hello", PLUGINS_ONLY)


def test_each_agent_sees_each_skill_once(cli, team, claude_code, llm, user, tmp_path):
    tool("node_modules/@google/gemini-cli")
    write(user, {".codex/config.toml": clients.codex_settings(llm.url), ".copilot/.keep": "", ".cursor/.keep": ""})
    cli("connect", team.url, "--agent", "gemini", "--yes")
    assert len(cli.json("connect", team.url, "--yes")["agents"]) == 5
    assert sorted(path.parts[-3] for path in user.glob(f"*/skills/{NAME}")) == [".agents", ".claude"]
    project = tmp_path / "project"
    assert claude_code("hello").count(ITS_DESCRIPTION) == 1
    clients.codex(user, "hello", project=project)
    assert llm.turns[-1].count(f"{NAME}/SKILL.md") == 1
    for listed in (
        clients.gemini(user, "skills", "list", project=project),
        clients.copilot(user, "skill", "list", project=project),
    ):
        assert listed.count(ITS_DESCRIPTION) == 1 and "conflict" not in listed


def test_moved_homes_of_gemini_and_copilot_are_the_ones_filled(cli, team, user, tmp_path, setting):
    tool("node_modules/@github/copilot")
    moved = {"GEMINI_CLI_HOME": str(tmp_path / "g"), "COPILOT_HOME": str(tmp_path / "c")}
    write(tmp_path / "g", {".gemini/settings.json": json.dumps(clients.GEMINI_SETTINGS)})
    setting(**moved)
    cli("connect", team.url, "--agent", "gemini", "--agent", "copilot", "--agent", "codex", "--yes")
    where = {"project": tmp_path / "project", "variables": moved}
    assert clients.gemini(user, "skills", "list", **where).count(ITS_DESCRIPTION) == 1
    assert clients.copilot(user, "skill", "list", **where).count(ITS_DESCRIPTION) == 1
    assert [path.parts[-3] for path in user.glob(f"*/skills/{NAME}")] == [".agents"]


def test_codex_is_counted_when_it_reads_a_skill_and_when_one_is_called(cli, team, llm, user, tmp_path):
    write(user, {".codex/config.toml": clients.codex_settings(llm.url)})
    cli("connect", team.url, "--agent", "codex", "--no-hook", "--yes")
    llm.wants = str(user / f".agents/skills/{NAME}/SKILL.md")
    for prompt in ("hello", "$slides for $HOME, and $slides again"):
        clients.codex(user, "--dangerously-bypass-hook-trust", prompt, project=tmp_path / "project")
    assert team.uses() == {NAME: 1, "slides": 1}


def test_gemini_is_counted_and_is_refused_a_skill_that_is_revoked_meanwhile(cli, team, llm, user, tmp_path):
    def load():
        llm.wants = NAME
        flags = ("--model", "gemini-2.5-flash", "--yolo")
        clients.gemini(user, "-p", "hello", *flags, model=llm.url, project=tmp_path / "project")
        return llm.turns[-1]

    tool("node_modules/@google/gemini-cli")
    cli("connect", team.url, "--agent", "gemini", "--yes")
    assert ITS_TEXT in load()
    assert team.uses() == {NAME: 1}
    llm.meanwhile = team.revoke
    sent = load()
    assert REASON in sent and ITS_TEXT not in sent


def test_the_other_agents_install_the_export_by_their_own_commands(team, llm, user, tmp_path):
    tool("node_modules/@github/copilot")
    settings = clients.codex_settings(llm.url).replace("features.plugins = false", "features.remote_plugin = false")
    write(user, {".codex/config.toml": settings})
    clients.codex_plugin(user, "marketplace", "add", team.export)
    clients.codex_plugin(user, "add", "team-skills-office@team-skills")
    assert [path.name for path in sorted(user.glob(".codex/plugins/cache/*/*/*/skills/*"))] == [NAME, "slides"]
    clients.copilot(user, "plugin", "marketplace", "add", team.export)
    clients.copilot(user, "plugin", "install", "team-skills-office@team-skills")
    assert clients.copilot(user, "skill", "list", project=tmp_path / "project").count(ITS_DESCRIPTION) == 1
    clients.gemini(user, "extensions", "install", team.export, "--consent")
    assert clients.gemini(user, "skills", "list", project=tmp_path / "project").count(ITS_DESCRIPTION) == 1
