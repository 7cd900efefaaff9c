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
from skilldesk.laptop.hook.laptop_status import daily_warning, read_heard
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.protocol.revocations import Revocations
from skilldesk.registry.decide import journal
from tests.fakes.loopback import Loopback, Reply
from tests.fakes.office import HOST, make_certificates, office
from tests.programs import NOWHERE, SKILLDESK, hook, serving
from tests.support import REQUESTS, GitRepository, files_in, skill, write

DAY = 24 * 3600


def held(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*") if path.name != "skilldesk-band")


@pytest.fixture
def skills_folder(tmp_path):
    return tmp_path / "user/.claude/skills"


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


def warning(project="."):
    home = default_home()
    return daily_warning(home, read_heard(home), Path(project))


def test_a_repositorys_copy_goes_and_is_named_until_that_is_committed(cli, connected, project):
    connected.curator("revoke", "slides", "--yes")
    for _ in range(2):
        said = cli("resync", code=3).err
        assert "slides" not in held(".claude/skills") and f"{project.folder}/.claude/skills/slides was revoked" in said
    assert [row["name"] for row in cli.json("doctor", code=1) if row["status"] == "failed"] == ["git"]
    project.run("commit", "-qam", "Remove it")
    assert cli("resync").err == ""


def test_what_a_checkout_brings_back_is_named_at_once_and_goes_without_the_source(cli, connected, project):
    connected.curator("revoke", "slides", "--yes")
    cli("resync", code=3)
    project.run("checkout", ".")
    assert "revoked: slides" in cli("verify", code=1).out
    assert "slides was revoked" in warning()
    shutil.rmtree(connected.source)
    cli("resync", code=1)
    assert "slides" not in held(".claude/skills")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--installed"]])
def test_the_hook_never_offers_what_the_laptop_knows_is_revoked(cli, connected, project, flags):
    before = shutil.copytree(".claude", "../before")
    assert '"mastodon"' in hook(REQUESTS["mastodon"], *flags)
    connected.curator("revoke", "mastodon", "--yes")
    cli("resync", code=3)
    shutil.copytree(before, ".claude", dirs_exist_ok=True)
    assert warning() and hook(REQUESTS["mastodon"], *flags) == ""
    assert '"pg-migrate"' in hook(REQUESTS["pg-migrate"], *flags)


def test_a_good_version_that_a_pull_brought_in_a_withdrawn_ones_place_stays(cli, connected, project, admitted):
    connected.curator("import", write(admitted, {"skills/slides/SKILL.md": skill("slides", "Worse.")}), "--yes")
    cli("sync", "--update")
    connected.curator("undo", "--yes")
    project.run("checkout", ".")
    cli("resync")
    assert Path(".claude/skills/slides/SKILL.md").read_text() == skill("slides")


def test_another_repository_at_a_pinned_path_keeps_its_own_namesake(cli, connected, project):
    shutil.rmtree(".claude")
    project.commit({"skilldesk-pins.json": None, ".claude/skills/slides/SKILL.md": skill("slides", "Our own.")})
    connected.curator("revoke", "slides", "--yes")
    cli("resync")
    assert list(files_in(Path(".claude"))) == ["skills/slides/SKILL.md"]


def test_a_link_to_a_revoked_copy_goes_and_doctor_says_where(cli, connected, skills_folder, tmp_path):
    (skills_folder / "mastodon").symlink_to(shutil.copytree(connected.source / "skills/mastodon", tmp_path / "shared"))
    connected.curator("revoke", "mastodon", "--yes")
    (aside,) = cli.json("resync")["claude-code"]["set_aside"]
    assert "mastodon" not in held(skills_folder) and Path(aside["path"]).parent.name.startswith("kept-")
    assert "Your own copies of mastodon" in cli("doctor", code=None).out


def test_a_sync_from_another_profiles_shell_leaves_that_profile_alone(cli, connected, setting, tmp_path):
    theirs = shutil.copytree(connected.source / "skills", tmp_path / "profile/skills")
    setting(CLAUDE_CONFIG_DIR=theirs.parent)
    connected.curator("revoke", "slides", "--yes")
    cli("sync", connected.source, "--to", "other")
    assert "slides" in held(theirs) and held(tmp_path / "user/.claude/skills") == ["pdf-forms"]


def test_the_hourly_sync_serves_a_folder_that_was_synced_by_hand_until_it_is_forgotten(cli, connected):
    cli("sync", connected.source, "--to", "other")
    connected.curator("revoke", "mastodon", "--yes")
    assert cli.json("resync")[str(Path("other").resolve())]["removed"] == ["mastodon"]
    cli("resync", "--forget", "other")
    connected.curator("revoke", "pg-migrate", "--yes")
    cli("resync")
    assert "pg-migrate" in held("other")


def test_a_folder_that_has_a_new_purpose_is_not_filled_again(cli, connected):
    cli("sync", connected.source, "--to", "other")
    shutil.rmtree("other")
    write(Path("other"), {"notes.txt": "Mine"})
    cli("resync")
    assert held("other") == ["notes.txt"]


def test_a_sync_of_one_folder_clears_the_others(cli, connected, skills_folder):
    connected.curator("revoke", "slides", "--yes")
    assert "slides was revoked, and has been removed" in cli("sync", connected.source, "--to", "other").err
    assert held(skills_folder) == ["pdf-forms"]
    assert cli.json("resync")["claude-code"]["removed"] == ["slides"]


@pytest.mark.parametrize("state", [None, "{"])
def test_revoked_bytes_are_found_though_the_folders_state_is_lost(cli, connected, skills_folder, state):
    shutil.copytree(skills_folder / "slides", skills_folder / "my-slides")
    write(skills_folder, {".skilldesk-sync.json": state, "slides/notes.md": "Mine"})
    connected.curator("revoke", "slides", "--yes")
    report = cli.json("resync")["claude-code"]
    assert held(skills_folder) == ["pdf-forms"] and report["unchanged"] == 1
    assert [row["name"] for row in report["set_aside"]] == ["my-slides", "slides"]


def test_another_teams_revocation_touches_nothing_of_ours(cli, connected, admitted, skills_folder, setting, tmp_path):
    setting(home=tmp_path / "theirs")
    cli("import", admitted, "--yes")
    cli("revoke", "slides", "--yes")
    cli("export", "their-export")
    setting(home=connected.home)
    cli("sync", "their-export", "--to", "other")
    cli("resync")
    assert held(skills_folder) == ["pdf-forms", "slides"]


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
    assert "--reset" in cli.fails("resync")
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


def test_only_a_turn_that_is_new_changes_what_is_known():
    known = Revocations()
    for withdrawn, turns, stands in [
        (True, ["revoke"], True),
        # A backup from before the revocation, and then the undo that a person made.
        (False, [], True),
        (False, ["revoke", "undo"], False),
        # An old copy of the export.
        (True, ["revoke"], False),
        (True, ["revoke", "undo", "again"], True),
        # A backup from between the two revocations.
        (False, ["revoke", "undo"], True),
    ]:
        known.hear({"slides": ["digest"]} if withdrawn else {}, {"digest": turns} if turns else {})
        assert bool(known.standing) == stands, turns


def test_a_reopening_that_an_accepted_backup_lacks_counts_only_if_it_is_heard_again():
    known = Revocations()
    known.hear({}, {"digest": ["revoke", "undo"]})
    known.fall_back_to({"slides": ["digest"]}, {"digest": ["revoke"]})
    assert list(known.standing) == ["digest"]
    known.hear({}, {"digest": ["revoke", "undo"]})
    assert known.standing == {}


@pytest.mark.parametrize(("days", "has_failed", "is_told"), [(2, False, False), (4, False, True), (1, True, True)])
def test_a_laptop_that_is_cut_off_says_so_once_a_day(cli, connected, days, has_failed, is_told):
    if has_failed:
        shutil.rmtree(connected.source)
        cli("resync", code=1)
        assert warning() == ""
    with changing(default_home()) as record:
        record.sources[str(connected.source)].last_good_sync = time.time() - days * DAY - 60
    assert (f"for {days} day" in warning(), warning()) == (is_told, "")
    write(connected.home, {"last-warning": "2020-01-01"})
    assert bool(warning()) == is_told


@pytest.mark.slow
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
    assert "skilldesk serve" in daily_warning(Home(home), read_heard(Home(home)), tmp_path, reads_register=True)
    assert hook(REQUESTS["slides"]) == ""
    assert [skilldesk.route(REQUESTS[name])["picks"] for name in ("slides", "mastodon")] == [[], ["mastodon"]]


def test_a_full_disk_after_a_removal_is_a_message(cli, connected, monkeypatch, skills_folder):
    def full(*_):
        raise ValueError("An IO error occurred: 'No space left on device'")

    monkeypatch.setattr("skilldesk.laptop.hook.disk_index.build_index", full)
    connected.curator("revoke", "slides", "--yes")
    assert "No space left" in cli("resync").err and held(skills_folder) == ["pdf-forms"]


def run_timers(user):
    """Each unit's own command, with as little as a scheduler gives it. Returns the exit codes."""
    units = sorted(user.glob(".config/systemd/user/*.service"))
    commands = [shlex.split(unit.read_text().partition("ExecStart=")[2]) for unit in units]
    bare = {"HOME": str(user), "PATH": "/nowhere"}
    return [subprocess.run(command, env=bare, capture_output=True).returncode for command in commands]


@pytest.mark.slow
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


def test_a_laptop_that_has_left_the_office_syncs_without_its_proxy(cli, teammate, setting, monkeypatch, tmp_path):
    site = Loopback(lambda request: Reply(body=(teammate.source / request.path[1:]).read_bytes()))
    with site:
        cli("connect", site.url, "--agent", "gemini", "--no-timer", "--yes")
        with changing(default_home()) as record:
            record.connection.variables["HTTP_PROXY"] = NOWHERE
        # As if the site were elsewhere, since loopback never has a proxy.
        monkeypatch.setattr("skilldesk.network.proxies.is_exempt", lambda url: False)
        teammate.curator("revoke", "slides", "--yes")
        assert cli.json("resync", "--timer")["gemini"]["removed"] == ["slides"]
    assert f"through the proxy at {NOWHERE}" in cli.fails("resync")


@pytest.mark.slow
def test_git_keeps_the_certificate_that_its_own_settings_name(cli, teammate, github, setting, tmp_path):
    github.add("team/skills", git=GitRepository(teammate.source).commit({}))
    unrelated, _ = make_certificates(write(tmp_path / "unrelated", {"empty": ""}))
    with office(tmp_path, github.url) as proxy:
        write(tmp_path, {"user/.gitconfig": f"[http]\nsslCAInfo = {proxy.authority}\n"})
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=unrelated)
        cli("sync", f"https://{HOST}/team/skills.git", "--to", "other")


@pytest.mark.slow
def test_connect_says_when_only_the_shell_can_sync(cli, teammate, setting, tmp_path):
    GitRepository(teammate.source).commit({})
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\n[ -n "$UNLOCKED" ] && for last; do :; done && exec sh -c "$last"\n')
    ssh.chmod(0o755)
    setting(GIT_SSH_COMMAND=ssh, GIT_SSH_VARIANT="simple", UNLOCKED="yes")
    done = cli.json("connect", f"ssh://{HOST}{teammate.source}", "--agent", "gemini", "--yes", code=1)
    (failure,) = done["failed"]
    assert "as the timer will" in failure and len(done["agents"]["gemini"]["installed"]) == 5


@pytest.mark.slow
def test_two_homes_both_keep_syncing(cli, teammate, setting, tmp_path):
    for name in ("work", "own"):
        setting(home=tmp_path / f"{name}-home", CLAUDE_CONFIG_DIR=tmp_path / name)
        cli("connect", teammate.source, "--agent", "claude-code", "--yes")
    teammate.curator("revoke", "slides", "--yes")
    assert run_timers(tmp_path / "user") == [0, 0]
    assert not any(os.path.lexists(tmp_path / name / "skills/slides") for name in ("work", "own"))


@pytest.mark.slow
def test_a_git_source_behind_a_proxy_gets_its_revocation_by_the_timer(cli, teammate, github, setting, tmp_path):
    repository = GitRepository(teammate.source).commit({})
    github.add("team/skills", git=repository)
    user = tmp_path / "user"
    with office(tmp_path, github.url) as proxy:
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=proxy.authority)
        cli("connect", f"https://{HOST}/team/skills.git", "--agent", "gemini", "--yes")
        teammate.curator("revoke", "slides", "--yes")
        repository.commit({})
        assert run_timers(user) == [0] and "slides" not in held(user / ".gemini/skills")


@pytest.mark.parametrize("how", ["cloned", "moved"])
def test_the_timer_serves_a_repository_once_the_hook_has_seen_it(cli, connected, project, tmp_path, monkeypatch, how):
    other = tmp_path / "other"
    if how == "cloned":
        project.run("clone", "-q", ".", str(other))
    else:
        project.folder.rename(other)
    monkeypatch.chdir(tmp_path)
    assert warning(other) == ""
    connected.curator("revoke", "slides", "--yes")
    assert f"{other}/.claude/skills/slides was revoked" in cli("resync", "--timer", code=3).err
    assert held(other / ".claude/skills") == ["docker-slim", "mastodon", "pdf-forms", "pg-migrate"]


@pytest.fixture
def clone(cli, connected, project, tmp_path, monkeypatch):
    """The current folder: a clone that was never synced, and holds slides after its revocation has arrived."""
    project.run("clone", "-q", ".", "../clone")
    connected.curator("revoke", "slides", "--yes")
    cli("resync", code=3)
    monkeypatch.chdir(tmp_path / "clone")
    return tmp_path / "clone"


def test_each_project_gets_its_own_daily_warning(project, clone):
    project.run("checkout", ".")
    assert f"{project.folder}/.claude/skills/slides was revoked" in warning(project.folder)
    assert f"{clone}/.claude/skills/slides was revoked" in warning()
    assert warning() == ""


def test_doctor_checks_the_current_project(cli, clone):
    assert f"{clone}/.claude/skills/slides was revoked, but your agent" in cli("doctor", code=1).out
    cli("resync", "--timer", code=3)
    assert "slides" not in held(".claude/skills")


def test_a_forgotten_repository_is_not_taken_up_again(cli, clone):
    cli("doctor", code=1)
    cli("resync", "--forget", clone)
    cli("resync", code=3)
    assert "slides" in held(".claude/skills")


@pytest.mark.parametrize(("key", "is_served"), [({}, True), ({"key": "ed25519:" + "0" * 64}, False)])
def test_the_address_in_a_strangers_pins_is_never_asked(cli, clone, key, is_served):
    pins = json.loads(Path("skilldesk-pins.json").read_text())
    with Loopback() as site:
        write(clone, {"skilldesk-pins.json": json.dumps(pins | {"source": site.url} | key)})
        cli("resync", code=3)
    assert site.requests == []
    assert ("slides" not in held(".claude/skills")) == is_served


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


def test_a_refused_history_names_the_command_that_accepts_it(cli, restored):
    said = cli.fails("resync")
    assert said.endswith("If the desk was restored from a backup, run `skilldesk resync --reset`.")
    assert "not arriving" not in said


@pytest.mark.slow
def test_the_timers_error_goes_once_its_cause_has(cli, restored):
    cli("resync", "--timer", code=1)
    cli("resync", "--reset")
    assert read_record(default_home()).connection.timer_problem == ""


@pytest.mark.slow
def test_a_source_that_is_down_is_told_of_once_with_no_idle_advice(cli, teammate):
    cli("connect", teammate.source, "--agent", "gemini", "--agent", "cursor", "--yes")
    cli("sync", teammate.source, "--to", "other")
    shutil.rmtree(teammate.source)
    ran = cli("resync", "--timer", code=1)
    assert (ran.out, len(ran.err.splitlines())) == ("", 1)
    failed = [row for row in cli.json("doctor", code=1) if row["status"] == "failed"]
    assert [row["name"] for row in failed] == ["source", "timer"]
    assert not any("skilldesk" in row["fix"] for row in failed)


@pytest.mark.slow
def test_a_first_connection_to_a_server_with_no_token_says_where_to_set_one(cli, teammate, home, setting, tmp_path):
    with serving({"SKILLDESK_HOME": str(home)}) as server, office(tmp_path, server.url) as proxy:
        setting(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=proxy.authority)
        said = cli.fails("connect", f"https://{HOST}", "--agent", "gemini", "--yes")
    assert "Set SKILLDESK_TOKEN on the desk and restart it" in said
    assert "Revocations" not in said


@pytest.mark.slow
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
        assert "gone from 1 of 2" in on_the_desk("fleet", "slides")
        assert "has since been moved or deleted" in on_the_desk("fleet", "slides")
        warning(moved.folder)
        cli("resync", "--timer", code=3)
        assert "gone from 1 of 2; its removal is not committed yet" in on_the_desk("fleet", "slides")
        assert "slides is not committed yet in 1 repository" in on_the_desk("doctor")
        moved.run("commit", "-qam", "Remove it")
        cli("resync", "--timer")
        assert "gone from 2 of 2." in on_the_desk("fleet", "slides")
