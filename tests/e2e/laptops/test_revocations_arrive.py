"""A revocation reaches every folder of a laptop, and stands there whatever happens to the desk."""

import json
import os
import shlex
import shutil
import subprocess
import time
from datetime import timedelta
from pathlib import Path

import pytest

import skilldesk
from skilldesk.home import Home, default_home
from skilldesk.laptop.hook.laptop_status import daily_warning, read_status
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.registry.decide import journal
from tests.fakes.office import HOST, make_certificates, office
from tests.laptop.publisher import Publisher, held, warning
from tests.programs import SKILLDESK, hook, serving
from tests.support import REQUESTS, GitRepository, files_in, skill, write

DAY = 24 * 3600


@pytest.fixture
def skills_folder(tmp_path):
    return tmp_path / "user/.claude/skills"


@pytest.fixture
def team(tmp_path, setting):
    """Stands in for the desk, where only the laptop is under test. No run of the timer loads the model."""
    setting(router_model="")
    return Publisher(tmp_path / "out")


@pytest.fixture
def connected(cli, teammate):
    cli("connect", teammate.source, "--agent", "claude-code", "--collection", "office", "--no-timer", "--yes")
    return teammate


@pytest.fixture
def project(cli, connected, tmp_path, monkeypatch):
    """A repository that has committed its pinned skills, and is the current folder."""
    repository = GitRepository(tmp_path / "project")
    monkeypatch.chdir(repository.folder)
    cli("sync", connected.source, "--pin")
    repository.run("add", "-A")
    return repository.commit_index()


def test_the_hook_never_offers_what_the_laptop_knows_is_revoked(cli, connected, project):
    scopes = ([], ["--installed"])
    before = shutil.copytree(".claude", "../before")
    assert all('"mastodon"' in hook(REQUESTS["mastodon"], *flags) for flags in scopes)
    connected.curator("revoke", "mastodon", "--yes")
    cli("resync", code=3)
    shutil.copytree(before, ".claude", dirs_exist_ok=True)
    assert warning()
    for flags in scopes:
        assert hook(REQUESTS["mastodon"], *flags) == ""
        assert '"pg-migrate"' in hook(REQUESTS["pg-migrate"], *flags)


def test_a_good_version_that_a_pull_brought_in_a_withdrawn_ones_place_stays(cli, connected, project, admitted):
    connected.curator("import", write(admitted, {"skills/slides/SKILL.md": skill("slides", "Worse.")}), "--yes")
    cli("sync", "--update")
    connected.curator("undo", "--yes")
    project.run("checkout", ".")
    cli("resync")
    assert Path(".claude/skills/slides/SKILL.md").read_text() == skill("slides")


def test_a_link_to_a_revoked_copy_goes_and_doctor_says_where(cli, connected, skills_folder, tmp_path):
    (skills_folder / "mastodon").symlink_to(shutil.copytree(connected.source / "skills/mastodon", tmp_path / "shared"))
    connected.curator("revoke", "mastodon", "--yes")
    (aside,) = cli.json("resync")["claude-code"]["set_aside"]
    assert "mastodon" not in held(skills_folder) and Path(aside["path"]).parent.name.startswith("kept-")
    assert "Your own copies of mastodon" in cli("doctor", code=None).out


@pytest.fixture
def restored(cli, connected, home, setting, tmp_path):
    """Runs a command on a desk that was restored from before slides was revoked, and that knows nothing of it."""
    connected.curator("backup", tmp_path / "copy.db")
    connected.curator("revoke", "slides", "--yes")
    cli("resync")
    shutil.rmtree(connected.source)

    def curator(*arguments):
        setting(home=tmp_path / "restored")
        cli(*arguments)
        cli("export", connected.source)
        setting(home=connected.home)

    curator("restore", tmp_path / "copy.db")
    return curator


def test_a_revocation_that_only_the_laptop_knows_stands_until_a_person_reopens_it(cli, restored, skills_folder):
    said = cli.fails("resync")
    assert said.endswith("If the desk was restored from a backup, run `skilldesk resync --reset`.")
    assert "not arriving" not in said
    assert "slides was revoked, which the register has forgotten" in cli("resync", "--reset").err
    assert held(skills_folder) == ["pdf-forms"]
    restored("revoke", "slides", "--yes")
    restored("undo", "--yes")
    cli("resync")
    assert held(skills_folder) == ["pdf-forms", "slides"]


def test_a_forked_historys_revocation_holds_whatever_the_clock_says(cli, restored, skills_folder, monkeypatch):
    earlier = journal.now() - timedelta(hours=2)
    monkeypatch.setattr(journal, "now", lambda: earlier)
    restored("revoke", "pdf-forms", "--yes")
    assert "Removed, as revoked: pdf-forms" in cli.fails("resync") and held(skills_folder) == []


def test_a_revocation_outlasts_a_new_key_and_a_disconnection(
    cli, connected, restored, skills_folder, setting, tmp_path
):
    restored("key", "--replace", "--yes")
    key = json.loads((connected.source / "register.json").read_bytes())["key"]
    cli("disconnect", "--yes")
    cli("connect", connected.source, "--agent", "claude-code", "--no-timer", "--trust", key, "--yes")
    assert "slides" not in held(skills_folder) and "pdf-forms" in held(skills_folder)


def test_the_hook_tells_the_person_and_not_the_model(connected):
    with changing(default_home()) as record:
        record.sources[str(connected.source)].last_good_sync = time.time() - 30.5 * DAY
    ran = subprocess.run([SKILLDESK, "hook"], input='{"prompt": "hello"}', capture_output=True, text=True)
    assert "for 30 days, so revocations are not arriving" in json.loads(ran.stdout)["systemMessage"]


def test_with_a_shared_database_and_no_server_a_revocation_elsewhere_is_not_missed(
    postgres, cli, source, home, setting, tmp_path
):
    cli("import", source, "--yes")
    setting(home=tmp_path / "another machine")
    cli("revoke", "slides", "--yes")
    setting(home=home)
    os.utime(home / "index/heard", (1, 1))
    assert "skilldesk serve" in daily_warning(Home(home), read_status(Home(home)), tmp_path, reads_register=True)
    assert hook(REQUESTS["slides"]) == ""
    assert [skilldesk.route(REQUESTS[name])["picks"] for name in ("slides", "mastodon")] == [[], ["mastodon"]]


def test_a_full_disk_after_a_removal_is_a_message(cli, connected, monkeypatch, skills_folder):
    def full(*_, **__):
        raise ValueError("An IO error occurred: 'No space left on device'")

    monkeypatch.setattr("skilldesk.laptop.hook.disk_index.write_index", full)
    connected.curator("revoke", "slides", "--yes")
    assert "No space left" in cli("resync").err and held(skills_folder) == ["pdf-forms"]


def run_timers(user):
    """Each unit's own command, with as little as a scheduler gives it. Returns the exit codes."""
    units = sorted(user.glob(".config/systemd/user/*.service"))
    commands = [shlex.split(unit.read_text().partition("ExecStart=")[2]) for unit in units]
    bare = {"HOME": str(user), "PATH": "/nowhere"}
    return [subprocess.run(command, env=bare, capture_output=True).returncode for command in commands]


def test_the_timer_works_behind_a_proxy_and_its_own_error_is_kept(cli, teammate, home, setting, tmp_path):
    def timers_status():
        return next(row["status"] for row in cli.json("doctor", code=None) if row["name"] == "timer")

    user = tmp_path / "user"
    with (
        serving({"SKILLDESK_HOME": str(home), "SKILLDESK_TOKEN": "t"}) as server,
        office(tmp_path, server.url) as proxy,
    ):
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=proxy.authority, SKILLDESK_TOKEN="t")
        cli("connect", f"https://{HOST}", "--agent", "gemini", "--yes")
        teammate.curator("revoke", "slides", "--yes")
        assert run_timers(user) == [0] and "slides" not in held(user / ".gemini/skills")
        holders = [path for path, data in files_in(tmp_path).items() if b"pr0xy-pass" in data]
        assert holders == ["laptop/laptop.json"] and Home(teammate.home).laptop.stat().st_mode & 0o777 == 0o600

        setting(SSL_CERT_FILE=proxy.authority.rename(tmp_path / "moved.pem"))
        assert run_timers(user) == [1]
        cli("resync")
        assert timers_status() == "failed"
        cli("connect", f"https://{HOST}", "--yes")
        assert timers_status() == "ok"


def test_verify_says_why_a_pinned_skill_is_missing(cli, connected, project, setting, tmp_path):
    connected.curator("revoke", "slides", "--yes")
    assert "sync --update" in cli("resync", code=3).err
    project.run("commit", "-qam", "Remove it")
    for home, problem in ((tmp_path / "ci", "missing"), (connected.home, "revoked")):
        setting(home=home)
        ran = cli("verify", code=1)
        assert ran.out == f"{problem}: .claude/skills/slides\n"
        assert "revoked" in ran.err and "`skilldesk sync --update`" in ran.err
    cli("sync", "--update")
    cli("verify")


def test_the_timers_error_goes_once_its_cause_has(cli, restored):
    cli("resync", "--timer", code=1)
    cli("resync", "--reset")
    assert read_record(default_home()).connection.timer_problem == ""


def test_a_first_connection_to_a_server_with_no_token_says_where_to_set_one(cli, teammate, home, setting, tmp_path):
    with serving({"SKILLDESK_HOME": str(home)}) as server, office(tmp_path, server.url) as proxy:
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=proxy.authority)
        said = cli.fails("connect", f"https://{HOST}", "--agent", "gemini", "--yes")
    assert "Set SKILLDESK_TOKEN on the desk and restart it" in said
    assert "Revocations" not in said


def test_the_desk_follows_a_repository_until_its_removal_is_committed(
    cli, teammate, home, setting, tmp_path, monkeypatch
):
    def on_the_desk(*arguments):
        setting(home=home)
        said = cli(*arguments, code=None).out
        setting(home=teammate.home)
        return said

    with serving({"SKILLDESK_HOME": str(home)}) as server:
        cli("sync", server.url, "--to", "own")
        project = GitRepository(tmp_path / "project")
        monkeypatch.chdir(project.folder)
        cli("sync", server.url, "--pin")
        project.run("add", "-A")
        moved = GitRepository(project.commit_index().folder.rename(tmp_path / "moved"))
        teammate.curator("revoke", "slides", "--yes")
        cli("resync", "--timer")
        assert "gone from 0 of 1" in on_the_desk("fleet", "slides")
        assert "has since been moved or deleted" in on_the_desk("fleet", "slides")
        warning(moved.folder)
        cli("resync", "--timer", code=3)
        assert "gone from 0 of 1; its removal is not committed yet" in on_the_desk("fleet", "slides")
        assert "slides is not committed yet in 1 repository" in on_the_desk("doctor")
        moved.run("commit", "-qam", "Remove it")
        cli("resync", "--timer")
        assert "gone from 1 of 1." in on_the_desk("fleet", "slides")


def test_git_keeps_the_certificate_that_its_own_settings_name(cli, team, github, setting, tmp_path):
    github.add("team/skills", git=GitRepository(team.folder).commit({}))
    unrelated, _ = make_certificates(write(tmp_path / "unrelated", {"empty": ""}))
    with office(tmp_path, github.url) as proxy:
        write(tmp_path, {"user/.gitconfig": f"[http]\nsslCAInfo = {proxy.authority}\n"})
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=unrelated)
        cli("sync", f"https://{HOST}/team/skills.git", "--to", "other")


def test_connect_says_when_only_the_shell_can_sync(cli, team, setting, tmp_path):
    GitRepository(team.folder).commit({})
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\n[ -n "$UNLOCKED" ] && for last; do :; done && exec sh -c "$last"\n')
    ssh.chmod(0o755)
    setting(GIT_SSH_COMMAND=ssh, GIT_SSH_VARIANT="simple", UNLOCKED="yes")
    done = cli.json("connect", f"ssh://{HOST}{team.folder}", "--agent", "gemini", "--yes", code=1)
    (failure,) = done["failed"]
    assert "as the timer will" in failure and len(done["agents"]["gemini"]["installed"]) == 5


def test_two_homes_both_keep_syncing(cli, team, setting, tmp_path):
    for name in ("work", "own"):
        setting(home=tmp_path / f"{name}-home", CLAUDE_CONFIG_DIR=tmp_path / name)
        cli("connect", team.folder, "--agent", "claude-code", "--yes")
    team.revoke("slides")
    assert run_timers(tmp_path / "user") == [0, 0]
    assert not any(os.path.lexists(tmp_path / name / "skills/slides") for name in ("work", "own"))


def test_a_git_source_behind_a_proxy_gets_its_revocation_by_the_timer(cli, team, github, setting, tmp_path):
    repository = GitRepository(team.folder).commit({})
    github.add("team/skills", git=repository)
    user = tmp_path / "user"
    with office(tmp_path, github.url) as proxy:
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=proxy.authority)
        cli("connect", f"https://{HOST}/team/skills.git", "--agent", "gemini", "--yes")
        team.revoke("slides")
        repository.commit({})
        assert run_timers(user) == [0] and "slides" not in held(user / ".gemini/skills")


def test_a_source_that_is_down_is_told_of_once_with_no_idle_advice(cli, team):
    cli("connect", team.folder, "--agent", "gemini", "--agent", "cursor", "--yes")
    cli("sync", team.folder, "--to", "other")
    shutil.rmtree(team.folder)
    ran = cli("resync", "--timer", code=1)
    assert (ran.out, len(ran.err.splitlines())) == ("", 1)
    failed = [row for row in cli.json("doctor", code=1) if row["status"] == "failed"]
    assert [row["name"] for row in failed] == ["source", "timer"]
    assert not any("skilldesk" in row["fix"] for row in failed)


def test_doctor_names_what_git_still_holds(cli, team, tmp_path, monkeypatch):
    project = GitRepository(tmp_path / "project")
    monkeypatch.chdir(project.folder)
    cli("sync", team.source, "--pin")
    project.run("add", "-A")
    project.commit_index().run("clone", "-q", ".", "../clone")
    team.revoke("slides")
    assert f"{project.folder}/.claude/skills/slides was revoked" in cli("resync", code=3).err
    assert [row["name"] for row in cli.json("doctor", code=1) if row["status"] == "failed"] == ["git"]

    monkeypatch.chdir(tmp_path / "clone")
    assert f"{tmp_path}/clone/.claude/skills/slides was revoked, but your agent" in cli("doctor", code=1).out
    monkeypatch.chdir(tmp_path)
    cli("resync", "--timer", code=3)
    assert "slides" not in held("clone/.claude/skills")
