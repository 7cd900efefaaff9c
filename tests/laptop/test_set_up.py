"""connect on laptops as people have them: under a policy, with settings of their own, and after a move."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest

from skilldesk.cli.main import run
from skilldesk.home import default_home
from skilldesk.laptop.agents import claude_policy
from skilldesk.laptop.hook.definitions import all_hooks, hooks_for_a_marketplace
from skilldesk.laptop.hook.launching import PROGRAM
from skilldesk.laptop.setup.agent_settings import NOTHING, OurSettings, set_ours
from skilldesk.laptop.state.record_file import read_record
from tests.laptop.publisher import Publisher, held
from tests.support import GitRepository, Script, write

ONLY_PLUGINS = {"strictPluginOnlyCustomization": True}
LISTED = {"strictKnownMarketplaces": [{"source": "github", "repo": "acme/plugins"}]}
REQUIRED = {"enabledPlugins": {"team-office@team": True, "skilldesk-guard@team": True}}
ON_WINDOWS = [r"C:\Users\Ana Lu\uv\python.exe", "-P", "-m", "skilldesk", "hook", "--home", r"C:\Users\Ana Lu\desk"]


@pytest.fixture
def team(tmp_path, setting):
    setting(router_model="")
    return Publisher(tmp_path / "out")


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name, path=None: None)
    return write(tmp_path / "user", {".claude/settings.json": "{}"})


@pytest.fixture
def managed(tmp_path):
    return lambda values, file="managed-settings.json": write(tmp_path / "etc", {file: json.dumps(values)})


def connect(cli, team, *options, code=0):
    return cli.json("connect", team.source, "--no-timer", "--yes", *options, code=code)


@pytest.mark.parametrize(
    ("policy", "skills", "hooks", "obstacle"),
    [
        ({}, "files", "files", ""),
        (ONLY_PLUGINS, "own plugin", "own plugin", ""),
        ({"strictPluginOnlyCustomization": ["hooks"]}, "files", "own plugin", ""),
        ({"strictPluginOnlyCustomization": ["mcp"]} | LISTED, "files", "files", ""),
        (ONLY_PLUGINS | LISTED, "team's plugin", "team's plugin", "skills only from marketplaces that it lists"),
        (ONLY_PLUGINS | LISTED | REQUIRED, "team's plugin", "team's plugin", ""),
        (ONLY_PLUGINS | {"strictKnownMarketplaces": [{"pathPattern": ".*"}]}, "own plugin", "own plugin", ""),
        ({"allowManagedHooksOnly": True}, "files", "team's plugin", "none of your own hooks"),
        ({"disableAllHooks": True}, "files", "files", "switches all hooks off"),
    ],
)
def test_it_takes_the_way_that_a_policy_leaves_or_says_why_it_cannot(
    cli, team, user, managed, policy, skills, hooks, obstacle
):
    managed(policy)
    done = connect(cli, team, code=3 if obstacle else 0)
    setup = read_record(default_home()).connection.claude
    assert (setup.skills, setup.hooks) == (skills, hooks)
    if obstacle:
        assert obstacle in done["left_to_do"][0]
    assert (user / ".claude/skills/slides").exists() == (skills == "files")
    assert ("hooks" in json.loads((user / ".claude/settings.json").read_text())) == (hooks == "files")


def test_the_first_source_of_policy_is_the_one_that_applies(user, managed):
    managed({"strictPluginOnlyCustomization": ["hooks"]})
    managed({"strictPluginOnlyCustomization": ["skills"]}, "managed-settings.d/10-skills.json")
    assert claude_policy.managed_settings().values == {"strictPluginOnlyCustomization": ["hooks", "skills"]}
    write(user, {".claude/remote-settings.json": '{"model": "any"}'})
    assert claude_policy.managed_settings().values == {"model": "any"}


def test_files_go_when_the_teams_plugin_comes_and_return_when_it_goes(cli, team, user, managed):
    connect(cli, team, "--collection", "office")
    managed(REQUIRED)
    assert "twice" in cli("resync").err
    connect(cli, team)
    assert held(user / ".claude/skills") == []
    assert held(default_home().plugin_copy / "skills") == ["pdf-forms", "slides"]
    managed({})
    connect(cli, team)
    assert held(user / ".claude/skills") == ["pdf-forms", "slides"]
    assert held(default_home().plugin_copy / "skills") == []


@pytest.mark.parametrize(("text", "mode"), [('{\n  // mine\n  "model": "x"\n}', 0o644), ("{}", 0o444)])
def test_settings_that_cannot_be_changed_hold_nothing_else_back(cli, team, user, text, mode):
    settings = write(user, {".claude/settings.json": text, ".codex/config.toml": ""}) / ".claude/settings.json"
    settings.chmod(mode)
    assert str(settings) in connect(cli, team, code=3)["left_to_do"][0]
    assert settings.read_text() == text
    assert "slides" in held(user / ".claude/skills")
    assert (user / ".codex/hooks.json").exists()
    cli("resync")
    cli("disconnect", "--yes")
    assert settings.read_text() == text


def test_settings_keep_their_layout_and_the_users_own_hooks(cli, team, user):
    own = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}]}}
    settings = user / ".claude/settings.json"
    settings.write_bytes(json.dumps(own, indent="\t").replace("\n", "\r\n").encode())
    connect(cli, team)
    assert settings.read_bytes().startswith(b'{\r\n\t"hooks": {\r\n\t\t"PreToolUse"')
    assert set_ours(settings, NOTHING)
    assert json.loads(settings.read_bytes()) == own


def test_a_connection_with_a_copy_for_each_agent_is_left_with_one_for_each_folder_read(cli, team, user):
    for agent in ("gemini", "copilot", "codex"):
        cli("sync", team.source, "--agent", agent, "--collection", "office")
    assert len(list(user.glob("*/skills/slides"))) == 3
    write(user, {".gemini/skills/slides/.env": "KEY=mine"})
    connect(cli, team, "--agent", "gemini", "--agent", "copilot", "--agent", "codex")
    cli("resync")
    assert [path.parts[-3] for path in user.glob("*/skills/slides")] == [".agents"]
    assert held(user / ".agents/skills") == ["pdf-forms", "slides"]
    assert (user / ".agents/skills/slides/.env").read_text() == "KEY=mine"


def test_a_folder_that_another_team_fills_is_not_shared(cli, team, user, tmp_path):
    cli("sync", Publisher(tmp_path / "other").source, "--agent", "codex", "--name", "mastodon")
    connect(cli, team, "--agent", "gemini")
    assert held(user / ".agents/skills") == ["mastodon"]
    assert "slides" in held(user / ".gemini/skills")


def test_taking_the_prompt_hook_out_leaves_the_one_that_refuses(cli, team, user):
    connect(cli, team)
    cli("hook", "uninstall")
    events = json.loads((user / ".claude/settings.json").read_text())["hooks"]
    assert "PreToolUse" in events and "UserPromptSubmit" not in events


def test_the_teams_guard_finds_the_client_where_uv_puts_it_or_is_said_to_lack_it(cli, team, user, managed):
    managed(ONLY_PLUGINS | LISTED | REQUIRED)
    assert "on your PATH" in connect(cli, team)["left_to_do"][0]
    line = hooks_for_a_marketplace()["PreToolUse"]["hooks"][0]["command"]
    run_guard = partial(subprocess.check_output, line, shell=True, env={"HOME": str(user), "PATH": os.defpath})
    assert run_guard() == b""
    write(user, {".local/bin/skilldesk": Script('#!/bin/sh\necho "$@"')})
    assert run_guard() == b"hook --load\n"


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in for systemd")
def test_resync_mends_what_names_an_installation_that_is_gone(cli, team, user, tmp_path):
    def naming(program):
        files = [path for path in user.rglob("*") if path.is_file()]
        return sorted(path.name for path in files if program.encode() in path.read_bytes())

    cli("connect", team.source, "--yes")
    names = naming(PROGRAM[0])
    assert names == ["launch.ts", "settings.json", "skilldesk-resync.service"]
    for path in (default_home().laptop, *user.rglob("*")):
        if path.is_file():
            path.write_bytes(path.read_bytes().replace(PROGRAM[0].encode(), b"/gone/python"))
    assert "has moved" in cli("resync").err
    assert (naming(PROGRAM[0]), naming("/gone/python")) == (names, [])
    assert "has moved" not in cli("resync").err


def test_on_windows_no_hook_is_quoted_as_sh_would(tmp_path):
    def handler(agent, command=ON_WINDOWS):
        hooks = all_hooks(agent, command, "win32")
        file = tmp_path / f"{agent}.json"
        assert set_ours(file, OurSettings(hooks)) and not set_ours(file, OurSettings(hooks))
        assert set_ours(file, NOTHING) and json.loads(file.read_text()) == {}
        return hooks["UserPromptSubmit"]["hooks"][0]

    assert [handler("claude-code")["command"], *handler("claude-code")["args"]] == ON_WINDOWS
    line = r'cmd /d /c call "C:\Users\Ana Lu\uv\python.exe" -P -m skilldesk hook --home "C:\Users\Ana Lu\desk"'
    assert handler("codex")["command"] == line
    plain = [word.replace(" ", "") for word in ON_WINDOWS]
    assert handler("codex", plain)["command"] == " ".join(plain)


def test_the_timer_needs_no_streams(cli, team, user, monkeypatch):
    connect(cli, team)
    team.admit("notes")
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as exited:
        patch.setattr(sys, "argv", ["skilldesk", "resync", "--timer"])
        for stream in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, stream, None)
        run()
    assert not exited.value.code
    assert "notes" in held(user / ".claude/skills")


@pytest.mark.parametrize(
    ("address", "marketplace"),
    [
        ("https://skills.example.com/", {"source": "url", "url": "https://skills.example.com/marketplace.json"}),
        ("git@example.com:a/b.git#live", {"source": "git", "url": "git@example.com:a/b.git", "ref": "live"}),
    ],
)
def test_policy_requires_the_chosen_plugins_and_the_guard(cli, admitted, address, marketplace):
    cli("collection", "add", "office", "slides", "--yes")
    assert json.loads(cli("policy", address, "--collection", "Office").out) == {
        "extraKnownMarketplaces": {"team-skills": {"source": marketplace, "autoUpdate": True}},
        "enabledPlugins": {"team-skills-office@team-skills": True, "skilldesk-guard@team-skills": True},
    }


def test_policy_finds_the_desks_own_address_and_prints_no_secret(cli, admitted, tmp_path, setting):
    def marketplace():
        return json.loads(cli("policy").out)["extraKnownMarketplaces"]["team-skills"]["source"]

    assert "git URL" in cli.fails("policy")
    assert "https://" in cli.fails("policy", "http://desk.example.com")
    GitRepository(tmp_path / "clone").run("remote", "add", "origin", "https://ana:pw@git.example.com/team/skills")
    cli("export", tmp_path / "clone")
    assert marketplace() == {"source": "git", "url": "https://git.example.com/team/skills"}
    assert "send no token" in cli("policy", "https://skills.example.com").err
    setting(export_url="https://static.example.com")
    assert "headersHelper" not in marketplace()
    setting(server_url="https://skills.example.com")
    assert "headersHelper" in marketplace()
    setting(SKILLDESK_TOKEN="s3cret")
    assert "s3cret" not in str(marketplace())
    assert json.loads(os.popen(marketplace()["headersHelper"]).read()) == {"Authorization": "Bearer s3cret"}
