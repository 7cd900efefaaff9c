"""connect, resync, disconnect and a laptop's doctor, with stand-ins for the schedulers."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import time

import pytest

from skilldesk.home import Home
from skilldesk.laptop.hook.loopback import running_router
from skilldesk.registry.publish import publish
from skilldesk.store.desk import open_desk
from tests.laptop.publisher import Publisher
from tests.programs import SKILLDESK, hook, serving
from tests.support import REQUESTS, Link, eventually, files_in, skill, write

SETTINGS = '\ufeff{\r\n\t"model": "é",  "hooks": {"Stop": []}\r\n}'


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name, which=shutil.which: which(name) if name == "crontab" else None)
    files = {"dotfiles/claude.json": SETTINGS, ".claude/settings.json": Link("../dotfiles/claude.json")}
    return write(tmp_path / "user", files | {".claude/skills/mine/SKILL.md": skill("mine"), ".codex/config.toml": ""})


@pytest.fixture
def team(tmp_path, setting):
    setting(router_model="")
    return Publisher(tmp_path / "out")


def state_of(*folders):
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for top in folders for path in top.rglob("*")
    }


def test_again_changes_nothing_and_disconnecting_leaves_all_as_it_was(cli, teammate, user, tmp_path):
    before, line = state_of(user), ("connect", teammate.source, "--collection", "Office")
    done = cli.json(*line, "--yes")
    assert {agent: report["installed"] for agent, report in done["agents"].items()} == dict.fromkeys(
        ("claude-code", "codex"), ["pdf-forms", "slides"]
    )
    assert done["example"]["picks"] == ["pdf-forms"] and "/hooks" in done["left_to_do"][0]
    assert (user / ".claude/settings.json").is_symlink() and (tmp_path / "systemctl.on").exists()
    connected = state_of(user, teammate.home)
    assert cli.json(*line)["changes"] == cli.json(*line[:2])["changes"] == []
    assert state_of(user, teammate.home) == connected and not (teammate.home / "skilldesk.db").exists()
    cli("disconnect", "--yes")
    assert state_of(user) == before and not teammate.home.exists() and not (tmp_path / "systemctl.on").exists()
    assert "not connected" in cli("disconnect").out and "not connected" in cli.fails("resync")


def test_it_routes_offline_over_its_collections_and_the_timers_line_brings_a_revocation(
    cli, teammate, user, tmp_path, setting
):
    setting(CLAUDE_CONFIG_DIR=tmp_path / "elsewhere")
    cli("connect", teammate.source, "--collection", "office", "--agent", "claude-code", "--yes")
    teammate.source.rename(tmp_path / "away")
    with socket.create_server(("127.0.0.1", 0)) as team:
        setting(router_server_url=f"http://127.0.0.1:{team.getsockname()[1]}")
        assert '"slides"' in hook(REQUESTS["slides"]) and hook(REQUESTS["mastodon"]) == ""
        team.setblocking(False)
        pytest.raises(BlockingIOError, team.accept)
    assert "Revocations are not arriving" in cli.fails("resync")
    teammate.curator("revoke", "slides", "--yes")
    line = (user / ".config/systemd/user/skilldesk-resync.service").read_text().partition("ExecStart=")[2]
    bare = {"HOME": os.environ["HOME"]}
    subprocess.run(shlex.split(line), env=bare, check=True)
    assert hook(REQUESTS["slides"]) == ""


def test_a_token_is_asked_for_kept_private_and_sent_only_to_its_source(cli, terminal, teammate, user, home):
    with serving({"SKILLDESK_HOME": str(home), "SKILLDESK_TOKEN": "s3cret"}) as server:
        assert "SKILLDESK_TOKEN" in cli.fails("connect", server.url, "--yes")
        terminal.run(f"{SKILLDESK} connect {server.url} --agent codex; sleep 600")
        terminal.shows("The token for")
        terminal.type("s3cret", "Enter")
        terminal.shows("Go ahead?")
        terminal.type("y", "Enter")
        assert "s3cret" not in terminal.shows("routes to")
        holders = [path for path, held in state_of(user, teammate.home).items() if held and b"s3cret" in held[0]]
        assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [("laptop.json", 0o600)]
        cli("resync")
        cli("sync", "--agent", "codex")
        assert "401" in cli.fails("sync", server.url.replace("127.0.0.1", "localhost"), "--to", "other")


def test_doctor_checks_each_part_and_connecting_again_mends_it(cli, teammate, user, tmp_path, monkeypatch):
    def unwell(code):
        return {row["name"]: row["status"] for row in cli.json("doctor", code=code) if row["status"] != "ok"}

    monkeypatch.setattr("skilldesk.laptop.setup.doctor.find_or_start_router", lambda home: None)
    cli("connect", teammate.source, "--yes")
    assert unwell(0).keys() - {"model"} == {"codex hook"}
    trust = f'[hooks.state."{user}/.codex/hooks.json:user_prompt_submit:0:0"]\ntrusted_hash = "sha256:0"'
    broken = {".claude/skills/skilldesk-band/hooks/launch.ts": None, ".claude/skills/slides/SKILL.md": "Edited"}
    write(user, broken | {"dotfiles/claude.json": "{}", ".codex/config.toml": trust})
    (tmp_path / "systemctl.on").unlink()
    teammate.curator("revoke", "mastodon", "--yes")
    failed = [name for name, status in unwell(1).items() if status == "failed"]
    assert failed == ["source", "claude-code skills", "claude-code hook", "band", "timer"]
    cli("connect", teammate.source, "--yes")
    assert unwell(0).keys() <= {"model", "set aside"} and not (teammate.home / "skilldesk.db").exists()


def test_it_shows_its_plan_and_changes_nothing_unasked(cli, team, user, home):
    before = state_of(user)
    plan = cli("connect", team.folder, code=2).err
    assert all(part in plan for part in ("install 6 entries", "settings.json", "hooks.json", "band", "systemd"))
    assert len(cli.json("connect", team.folder, "--dry-run")["changes"]) == 7
    assert "no collection ofice" in cli.fails("connect", team.folder, "--collection", "ofice", "--yes")
    assert state_of(user) == before and not home.exists()


def test_with_no_agent_or_no_scheduler_it_says_so(cli, team, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "--agent" in cli.fails("connect", team.folder, "--yes")
    (tmp_path / "no-systemd").touch()
    (step,) = cli.json("connect", team.folder, "--agent", "gemini", "--yes")["left_to_do"]
    assert "every hour" in step and "resync" in step


def test_disconnecting_keeps_what_the_user_did_before_and_since(cli, team, user):
    cli("sync", team.folder, "--agent", "codex")
    cli("connect", team.folder, "--yes")
    settings = json.loads((user / ".claude/settings.json").read_text()) | {"theme": "dark"}
    write(user, {"dotfiles/claude.json": json.dumps(settings), ".claude/skills/slides/notes.md": "My notes"})
    cli("disconnect", "--yes")
    assert json.loads((user / ".claude/settings.json").read_text()) == {
        "model": "é",
        "hooks": {"Stop": []},
        "theme": "dark",
    }
    assert [path.name for path in user.glob(".claude/skills/*")] == ["mine"] and (
        user / ".agents/skills/slides"
    ).is_dir()
    assert b"My notes" in files_in(user / ".claude").values()


def test_no_hook_stops_the_notes_until_they_are_asked_for_again(cli, teammate, user):
    cli("connect", teammate.source, "--no-hook", "--yes")
    assert cli.json("connect", teammate.source)["changes"] == []
    assert hook(REQUESTS["slides"]) == hook(REQUESTS["slides"], "--band") == ""
    cli("connect", teammate.source, "--hook", "--yes")
    assert '"slides"' in hook(REQUESTS["slides"])


@pytest.mark.parametrize("is_warm", [False, True])
def test_a_laptop_with_no_hook_is_still_warned_when_it_is_cut_off(cli, teammate, user, is_warm):
    cli("connect", teammate.source, "--no-hook", "--yes")
    if is_warm:
        cli("local-router")
    record = json.loads((teammate.home / "laptop.json").read_text())
    for source in record["sources"].values():
        source["last_good_sync"] -= 4 * 86_400
    (teammate.home / "laptop.json").write_text(json.dumps(record))
    assert "skilldesk" in (user / ".claude/settings.json").read_text()
    ran = subprocess.run(
        [SKILLDESK, "hook"], input=json.dumps({"prompt": REQUESTS["slides"]}), text=True, stdout=subprocess.PIPE
    )
    assert list(json.loads(ran.stdout)) == ["systemMessage"]


@pytest.mark.parametrize("has_empty_desk", [False, True])
def test_route_and_list_answer_from_what_was_synced(cli, teammate, user, has_empty_desk):
    if has_empty_desk:
        publish(open_desk())
    cli("connect", teammate.source, "--collection", "office", "--yes")
    assert [row["name"] for row in cli.json("list")] == ["pdf-forms", "slides"]
    assert cli.json("route", REQUESTS["slides"])["picks"] == ["slides"]
    assert (teammate.home / "skilldesk.db").exists() == has_empty_desk


@pytest.mark.parametrize("command", [("resync",), ("route", "hello")])
def test_picks_are_kept_for_ninety_days(cli, teammate, user, command):
    cli("connect", teammate.source, "--yes")
    pick = {"id": "a", "outcome": "none", "names": [], "confidence": 1}
    rows = [pick | {"at": time.time() - days * 86_400, "request": f"{days} days"} for days in (91, 88)]
    log = teammate.home / "picks.jsonl"
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    cli(*command)
    assert "91 days" not in log.read_text()
    assert "88 days" in log.read_text()


def test_the_hook_starts_a_router_that_sees_the_project_change(cli, teammate, user, tmp_path, monkeypatch):
    def note():
        return hook("add a column to the orders table with a schema migration that avoids table locks")

    monkeypatch.chdir(write(tmp_path / "shop", {"README.md": ""}))
    cli("connect", teammate.source, "--yes")
    assert '"pg-migrate"' in note()
    eventually(lambda: running_router(Home(teammate.home)))
    assert '"pg-migrate"' in note()
    write(tmp_path / "shop", {"go.mod": "module shop\n\ngo 1.25\n"})
    assert note() == ""
    cli("disconnect", "--yes")
    assert not running_router(Home(teammate.home))


def test_the_warm_router_drops_a_revoked_entry_at_once(cli, teammate, user):
    cli("connect", teammate.source, "--yes")
    cli("local-router")
    assert '"slides"' in hook(REQUESTS["slides"])
    teammate.curator("revoke", "slides", "--yes")
    cli("resync")
    assert hook(REQUESTS["slides"]) == ""
