"""The hourly sync brings a revocation to every folder and repository of a laptop."""

import json
import shutil
import time
from pathlib import Path

import pytest

from skilldesk.home import default_home
from skilldesk.laptop.agents.locations import folders_of
from skilldesk.laptop.hook.laptop_status import read_status
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.record_file import changing, save_connection
from skilldesk.laptop.sync.destinations import forget_destination
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.selection import Choice
from skilldesk.laptop.sync.sweep import sweep
from skilldesk.skills.limits import Limits
from tests.fakes.loopback import Loopback, Reply
from tests.laptop.publisher import Publisher, held, resync_all, sync_to, warning
from tests.programs import NOWHERE
from tests.support import GitRepository, Link, files_in, skill, write

DAY = 24 * 3600
PINNED = Path(".claude/skills")


def connect(source, variables=None):
    home = default_home()
    sync(home, source, folders_of("claude-code"), Limits(), SyncOptions(Choice(["office"])))
    save_connection(home, Connection(source=source, agents=["claude-code"], variables=variables or {}))


@pytest.fixture
def team(tmp_path):
    """This laptop is connected to it, for the collection office."""
    team = Publisher(tmp_path / "out")
    connect(team.source)
    return team


@pytest.fixture
def personal(tmp_path):
    return tmp_path / "user/.claude/skills"


@pytest.fixture
def project(cli, team, tmp_path, monkeypatch):
    """A repository that has committed its pinned skills, and is the current folder."""
    repository = GitRepository(tmp_path / "project")
    monkeypatch.chdir(repository.folder)
    cli("sync", team.source, "--pin")
    repository.run("add", "-A")
    return repository.commit_index()


@pytest.fixture
def clone(team, project, tmp_path, monkeypatch):
    """The current folder: a clone that was never synced, and holds slides after its revocation has arrived."""
    project.run("clone", "-q", ".", "../clone")
    team.revoke("slides")
    resync_all()
    monkeypatch.chdir(tmp_path / "clone")
    return tmp_path / "clone"


def test_a_folder_that_was_synced_by_hand_is_served_until_it_is_forgotten(cli, team, tmp_path):
    sync_to("other", team.source)
    team.revoke("mastodon")
    assert resync_all()[str(tmp_path / "other")].removed == ["mastodon"]
    cli("resync", "--forget", "other")
    team.revoke("pg-migrate")
    resync_all()
    assert "pg-migrate" in held("other")


def test_a_folder_that_has_a_new_purpose_is_not_filled_again(team):
    sync_to("other", team.source)
    shutil.rmtree("other")
    write(Path("other"), {"notes.txt": "Mine"})
    assert list(resync_all()) == ["claude-code"]
    assert held("other") == ["notes.txt"]


def test_a_sync_of_one_folder_clears_the_others(cli, team, personal):
    team.revoke("slides")
    assert "slides was revoked, and has been removed" in cli("sync", team.source, "--to", "other").err
    assert held(personal) == ["pdf-forms"]
    assert resync_all()["claude-code"].removed == ["slides"]


def test_a_sync_from_another_profiles_shell_leaves_that_profile_alone(cli, team, personal, setting, tmp_path):
    theirs = shutil.copytree(team.folder / "skills", tmp_path / "profile/skills")
    setting(CLAUDE_CONFIG_DIR=theirs.parent)
    team.revoke("slides")
    cli("sync", team.source, "--to", "other")
    assert "slides" in held(theirs)
    assert held(personal) == ["pdf-forms"]


@pytest.mark.parametrize("state", [None, "{", Link("/dev/null")])
def test_revoked_bytes_are_found_though_the_folders_state_is_lost(team, personal, state):
    shutil.copytree(personal / "slides", personal / "my-slides")
    write(personal, {".skilldesk-sync.json": state, "slides/notes.md": "Mine"})
    team.revoke("slides")
    report = resync_all()["claude-code"]
    assert (held(personal), report.unchanged) == (["pdf-forms"], 1)
    assert [row.name for row in report.set_aside] == ["my-slides", "slides"]


def test_another_teams_revocation_touches_nothing_of_ours(team, personal, tmp_path):
    theirs = Publisher(tmp_path / "theirs")
    theirs.revoke("slides")
    sync_to("other", theirs.source)
    assert [report.exit_code for report in resync_all().values()] == [0, 0]
    assert held(personal) == ["pdf-forms", "slides"]


def test_a_laptop_that_has_left_the_office_syncs_without_its_proxy(setting, monkeypatch, tmp_path):
    team = Publisher(tmp_path / "out")
    with Loopback(lambda request: Reply(body=(team.folder / request.path[1:]).read_bytes())) as site:
        connect(site.url, {"HTTP_PROXY": NOWHERE})
        setting(HTTP_PROXY=NOWHERE)
        # As if the site were elsewhere, since loopback never has a proxy.
        monkeypatch.setattr("skilldesk.network.proxies.is_exempt", lambda url: False)
        team.revoke("slides")
        assert resync_all()["claude-code"].removed == ["slides"]
    assert f"through the proxy at {NOWHERE}" in resync_all()["claude-code"].failed[0]


def test_a_repositorys_copy_is_named_until_its_removal_is_committed(team, project):
    team.revoke("slides")
    place = project.folder / PINNED
    for _ in range(2):
        assert resync_all()[str(place)].committed == [str(place / "slides")]
        assert "slides" not in held(place)
    project.run("commit", "-qam", "Remove it")
    report = resync_all()[str(place)]
    assert (report.exit_code, report.notices) == (0, [])


def test_what_a_checkout_brings_back_is_named_at_once(cli, team, project):
    team.revoke("slides")
    resync_all()
    project.run("checkout", ".")
    assert "revoked: slides" in cli("verify", code=1).out
    assert "slides was revoked" in warning()


def test_what_a_checkout_brings_back_goes_without_the_source(team, project):
    team.revoke("slides")
    resync_all()
    project.run("checkout", ".")
    shutil.rmtree(team.folder)
    assert all(report.failed for report in resync_all().values())
    assert "slides" not in held(PINNED)


def test_another_repository_at_a_pinned_path_keeps_its_own_namesake(team, project):
    shutil.rmtree(".claude")
    project.commit({"skilldesk-pins.json": None, ".claude/skills/slides/SKILL.md": skill("slides", "Our own.")})
    team.revoke("slides")
    assert [report.exit_code for report in resync_all().values()] == [0]
    assert list(files_in(Path(".claude"))) == ["skills/slides/SKILL.md"]


@pytest.mark.parametrize("how", ["cloned", "moved"])
def test_a_repository_is_served_once_the_hook_has_seen_it(team, project, tmp_path, how):
    other = tmp_path / "other"
    if how == "cloned":
        project.run("clone", "-q", ".", str(other))
    else:
        project.folder.rename(other)
    assert warning(other) == ""
    team.revoke("slides")
    assert resync_all()[str(other / PINNED)].committed == [str(other / PINNED / "slides")]
    assert held(other / PINNED) == ["docker-slim", "mastodon", "pdf-forms", "pg-migrate"]


def test_a_forgotten_repository_is_not_taken_up_again(clone):
    warning()
    resync_all(dry_run=True)
    forget_destination(default_home(), clone)
    resync_all()
    assert "slides" in held(PINNED)


@pytest.mark.parametrize(("key", "is_served"), [({}, True), ({"key": "ed25519:" + "0" * 64}, False)])
def test_the_address_in_a_strangers_pins_is_never_asked(clone, key, is_served):
    pins = json.loads(Path("skilldesk-pins.json").read_text())
    with Loopback() as site:
        write(clone, {"skilldesk-pins.json": json.dumps(pins | {"source": site.url} | key)})
        warning()
        resync_all()
    assert site.requests == []
    assert ("slides" not in held(PINNED)) == is_served


def test_each_project_gets_its_own_daily_warning(project, clone):
    project.run("checkout", ".")
    assert f"{project.folder}/.claude/skills/slides was revoked" in warning(project.folder)
    assert f"{clone}/.claude/skills/slides was revoked" in warning()
    assert warning() == ""


@pytest.mark.parametrize(("days", "has_failed", "is_told"), [(2, False, False), (4, False, True), (1, True, True)])
def test_a_laptop_that_is_cut_off_says_so_once_a_day(team, home, days, has_failed, is_told):
    if has_failed:
        shutil.rmtree(team.folder)
        assert resync_all()["claude-code"].failed
        assert warning() == ""
    with changing(default_home()) as record:
        record.sources[team.source].last_good_sync = time.time() - days * DAY - 60
    assert (f"for {days} day" in warning()) == is_told
    assert warning() == ""
    write(home, {"last-warning": "2020-01-01"})
    assert bool(warning()) == is_told


def test_a_repository_that_has_lost_its_pins_loses_revoked_bytes_all_the_same(team, project):
    Path("skilldesk-pins.json").unlink()
    team.revoke("slides")
    resync_all()
    assert "slides" not in held(PINNED)


def test_a_sweep_knows_an_edited_copy_from_the_record_alone(team, personal):
    write(personal, {".skilldesk-sync.json": None, "slides/notes.md": "Mine"})
    team.revoke("slides")
    sync_to("other", team.source)
    assert sweep(default_home())[personal].removed == ["slides"]


def change_pins(**changes):
    pins = json.loads(Path("skilldesk-pins.json").read_text())
    Path("skilldesk-pins.json").write_text(json.dumps(pins | changes))


def test_a_pinned_folder_that_has_become_a_link_is_not_written_through(clone, personal):
    change_pins(folders={"agent": ".claude/agents", "skill": ".claude/skills"})
    warning()
    resync_all()
    shutil.rmtree(PINNED)
    PINNED.symlink_to(personal)
    change_pins(folders={"agent": ".claude/agents"}, collections=[], entries=["nothing"])
    resync_all()
    resync_all()
    assert held(personal) == ["pdf-forms"]


@pytest.mark.parametrize("installed", [{"x": []}, {"x": [{"x/SKILL.md": []}]}])
def test_a_clones_bad_state_holds_back_no_other_repository(team, project, clone, tmp_path, installed):
    project.run("clone", "-q", ".", "../second")
    write(PINNED, {".skilldesk-sync.json": json.dumps({"installed": installed})})
    warning()
    warning(tmp_path / "second")
    resync_all()
    assert "slides" not in held(tmp_path / "second" / PINNED)


@pytest.mark.parametrize("state", [{"sequence": 999}, {"id": "another"}])
def test_a_clones_state_cannot_make_the_source_count_as_failing(clone, state):
    write(PINNED, {".skilldesk-sync.json": json.dumps(state)})
    warning()
    assert resync_all()[str(clone / PINNED)].failed == []
    assert "slides" not in held(PINNED)
    assert not any(contact.is_failing for contact in read_status(default_home()).contacts)


def test_work_that_pins_alone_call_revoked_never_expires(clone):
    write(PINNED / "slides", {"SKILL.md": "Mine"})
    warning()
    (kept,) = resync_all()[str(clone / PINNED)].set_aside
    assert "kept-" in str(kept)
