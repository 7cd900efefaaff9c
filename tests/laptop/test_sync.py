import errno
import os
import shutil
from pathlib import Path

import pytest

from skilldesk.errors import NotArriving, SkilldeskError
from skilldesk.home import default_home
from skilldesk.laptop.agents.locations import SYNCED_AGENTS, folders_of
from skilldesk.laptop.state.verify import Difference, verify
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.selection import Choice
from skilldesk.laptop.sync.synced_folder import uninstall
from skilldesk.skills.limits import Limits
from tests.laptop.publisher import Publisher, held, sync_to
from tests.programs import NOWHERE
from tests.support import Link, files_in, skill, write


@pytest.fixture
def team(tmp_path):
    return Publisher(tmp_path / "out")


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "laptop", {"mine/SKILL.md": "My own"})


@pytest.fixture
def synced(team, folder):
    sync_to(folder, team.source)
    return folder


def test_a_dry_run_writes_nothing(team, folder):
    assert len(sync_to(folder, team.source, dry_run=True).installed) == 5
    assert list(files_in(folder)) == ["mine/SKILL.md"]


def test_a_script_stays_executable(synced):
    assert os.access(synced / "slides/run.sh", os.X_OK)


def test_a_later_sync_changes_only_what_the_register_did(team, synced):
    team.admit("slides")
    team.revoke("mastodon")
    report = sync_to(synced)
    assert (report.updated, report.removed, report.unchanged) == (["slides"], ["mastodon"], 3)
    assert list(files_in(synced / "slides")) == ["SKILL.md"]
    assert not (synced / "mastodon").exists()
    assert (synced / "mine/SKILL.md").read_text() == "My own"
    assert verify(synced) == []


def test_verify_names_each_difference(cli, synced):
    write(synced, {"mastodon/SKILL.md": "Edited", "pdf-forms/SKILL.md": None, "pg-migrate/x": Link("SKILL.md")})
    (synced / "slides/run.sh").chmod(0o644)
    assert cli("verify", synced, code=1).out.splitlines() == [
        "changed: mastodon/SKILL.md",
        "missing: pdf-forms/SKILL.md",
        "added: pg-migrate/x",
        "changed: slides/run.sh",
    ]


def test_a_local_edit_is_set_aside_where_no_agent_loads_it(team, synced):
    write(synced, {"slides/SKILL.md": "Edited", "mastodon/notes.md": "Mine"})
    team.revoke("slides")
    aside = {row.name: Path(row.path) for row in sync_to(synced).set_aside}
    assert (aside["slides"] / "SKILL.md").read_text() == "Edited"
    assert (aside["mastodon"] / "notes.md").read_text() == "Mine"
    assert not (synced / "slides").exists()
    assert not aside["slides"].is_relative_to(synced)


def test_a_folder_that_it_did_not_install_is_left_alone(cli, team, folder):
    write(folder, {"slides/SKILL.md": "My own slides"})
    assert cli.json("sync", team.source, "--to", folder, code=3)["in_the_way"] == ["slides"]
    assert files_in(folder / "slides") == {"SKILL.md": b"My own slides"}


def test_an_older_export_is_refused(team, folder, tmp_path):
    older = shutil.copytree(team.folder, tmp_path / "older")
    team.revoke("slides")
    sync_to(folder, team.source)
    with pytest.raises(SkilldeskError, match=r"older.*for this folder again with --reset"):
        sync_to(folder, older)
    assert sync_to(folder, older, reset=True).installed == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda entry, out: write(out, {"skills/slides/run.sh": "Tampered"}), "does not match its hash"),
        (
            lambda entry, out: write(out, {"skills/slides/run.sh": Link("../../../laptop/mine/SKILL.md")}),
            "does not hold",
        ),
        (lambda entry, out: entry["files"][1].update(path="../../escaped"), "would leave its folder"),
        (lambda entry, out: entry.update(slug="../escaped"), "slug"),
    ],
)
def test_a_bad_export_changes_nothing(team, folder, damage, cause):
    document = team.document()
    damage(document["entries"][-1], team.folder)
    team.sign(document)
    assert cause in sync_to(folder, team.source).failed[0]
    assert held(folder) == ["mine"]


def test_each_agent_has_its_own_folder(team, tmp_path):
    for agent in SYNCED_AGENTS:
        sync(default_home(), team.source, folders_of(agent), Limits(), SyncOptions())
    folders = sorted(path.parts[-3] for path in (tmp_path / "user").glob("*/skills/slides"))
    assert folders == [".agents", ".claude", ".copilot", ".cursor", ".gemini"]
    assert (tmp_path / "user/.claude/agents/helper.md").read_text() == skill("helper")


def test_nothing_that_a_skill_holds_can_block_a_revocation(team, synced):
    for name in ("slides", "pdf-forms"):
        os.mkfifo(synced / name / "pipe")
    team.revoke("slides", "mastodon")
    assert sync_to(synced).removed == ["mastodon", "slides"]
    assert not (synced / "slides").exists()
    assert verify(synced) == []


def fill_the_disk(monkeypatch):
    """No new file or folder in the laptop's; renaming and deleting still work."""

    def refusing(call, is_new=lambda *_: True):
        def refuse(path, *arguments, **options):
            is_there = {"laptop", ".laptop.skilldesk"} & set(Path(path).parts)
            if is_there and not os.path.lexists(path) and is_new(*arguments):
                raise OSError(errno.ENOSPC, "No space left on device")
            return call(path, *arguments, **options)

        return refuse

    monkeypatch.setattr(os, "mkdir", refusing(os.mkdir))
    monkeypatch.setattr(os, "open", refusing(os.open, lambda flags, *_: flags & os.O_CREAT))


@pytest.mark.parametrize("fault", ["skill_bytes", "sync_bytes", "full disk", "damaged file", "unreadable entry"])
def test_a_revocation_arrives_whatever_else_fails(team, synced, monkeypatch, tmp_path, fault):
    write(synced, {"mastodon/notes.md": "Mine"})
    team.admit("big", {"data": "x" * 5000})
    team.revoke("slides", "mastodon")
    limits = Limits()
    if fault == "full disk":
        fill_the_disk(monkeypatch)
    elif fault == "damaged file":
        write(team.folder, {"skills/big/data": "y"})
    elif fault == "unreadable entry":
        document = team.document()
        document["entries"][0]["kind"] = "from-a-later-release"
        team.sign(document)
    else:
        limits = Limits(**{fault: 2000})
    report = sync_to(synced, limits=limits)
    assert (report.removed, report.installed, report.exit_code) == (["mastodon", "slides"], [], 1)
    loaded = sorted(path.parent.name for path in synced.glob("*/SKILL.md"))
    assert loaded == ["docker-slim", "mine", "pdf-forms", "pg-migrate"]
    assert b"Mine" in files_in(tmp_path).values()


def test_a_revocation_arrives_though_the_record_cannot_be_written(team, synced, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("skilldesk.laptop.state.record_file.write_atomically", full)
    team.revoke("slides")
    report = sync_to(synced)
    assert report.removed == ["slides"]
    assert ["could not be recorded" in notice for notice in report.notices] == [True]


def test_a_laptop_that_cannot_reach_its_register_says_what_that_means(synced):
    with pytest.raises(NotArriving):
        sync_to(synced, NOWHERE)


def test_a_first_sync_that_fails_does_not_speak_of_revocations(folder):
    with pytest.raises(SkilldeskError, match=r"^Cannot read"):
        sync_to(folder, NOWHERE)


LITTER = ["slides/.DS_Store", "slides/__pycache__/run.cpython-311.pyc"]


def test_litter_is_no_edit(cli, synced):
    write(synced, dict.fromkeys(LITTER, "x"))
    assert cli.json("verify", synced) == {"ok": True, "problems": [], "litter": LITTER}
    report = sync_to(synced)
    assert (report.unchanged, report.set_aside) == (5, [])


def test_bytecode_is_deleted(synced):
    write(synced, dict.fromkeys(LITTER, "x"))
    sync_to(synced)
    assert sorted(files_in(synced / "slides")) == [".DS_Store", "SKILL.md", "run.sh"]


def test_a_script_among_the_bytecode_is_no_litter(synced):
    write(synced, {"slides/__pycache__/run.py": "x"})
    assert verify(synced) == [Difference("slides/__pycache__/run.py", "added")]


def test_what_was_set_aside_is_kept_for_the_stated_time(team, folder, tmp_path):
    names = ["20200101T000000.000000", "until-20200101T000000.000000", "until-29990101T000000.000000"]
    aside = write(tmp_path / ".laptop.skilldesk/set-aside", {f"{name}/slides/SKILL.md": "Mine" for name in names})
    sync_to(folder, team.source)
    assert held(aside) == [names[0], names[2]]


@pytest.fixture
def chosen(team, folder):
    team.collect("ops", "docker-slim")
    sync_to(folder, team.source, choice=Choice(["Office", "ops"], ["mastodon"]))
    return folder


def test_choices_combine(chosen):
    assert held(chosen) == ["docker-slim", "mastodon", "mine", "pdf-forms", "slides"]


def test_a_folder_remembers_its_choice_until_it_is_given_another(cli, team, chosen):
    team.collect("ops", "docker-slim", "pg-migrate")
    team.collect("office", "pdf-forms")
    team.revoke("mastodon")
    report = sync_to(chosen)
    assert (report.installed, report.removed) == (["pg-migrate"], ["mastodon", "slides"])
    assert cli.json("sync", "--to", chosen, "--all")["installed"] == ["slides"]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [(Choice(["typo"]), "There is no collection typo"), (Choice([], ["typo"]), "not in this export")],
)
def test_a_name_that_the_export_lacks_is_refused(chosen, choice, cause):
    assert cause in sync_to(chosen, choice=choice).failed[0]


@pytest.mark.parametrize("narrowed", ["by the laptop", "by the desk"])
def test_a_narrower_selection_needs_confirming_but_holds_no_revocation_back(cli, team, synced, narrowed):
    team.revoke("mastodon")
    command = ["sync", team.source, "--to", synced]
    if narrowed == "by the laptop":
        command += ["--name", "slides"]
    else:
        team.entries = {"slides": team.entries["slides"]}
        team.register.selection = "--name slides"
        team.publish()
    assert "not revoked: docker-slim, pdf-forms, pg-migrate." in cli(*command, code=2).err
    assert held(synced) == ["docker-slim", "mine", "pdf-forms", "pg-migrate", "slides"]
    cli(*command, "--yes")
    assert held(synced) == ["mine", "slides"]


def test_uninstalling_leaves_what_is_the_users(synced):
    write(synced, {"slides/notes.md": "Mine"})
    (aside,) = uninstall(synced).set_aside
    assert list(files_in(synced)) == ["mine/SKILL.md"]
    assert Path(aside.path, "notes.md").read_text() == "Mine"


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_withdrawn_version_with_a_successor_counts_as_updated(team, synced, dry_run):
    team.withdraw("slides")
    team.admit("slides")
    assert sync_to(synced, dry_run=dry_run).changes == {"updated": ["slides"]}


def test_an_entry_with_too_many_files_is_left_out(team, folder):
    report = sync_to(folder, team.source, limits=Limits(skill_files=1))
    assert report.failed == ["slides is over limits.skill_files (1) and was left out."]
    assert len(report.installed) == 4


def test_what_cannot_be_removed_stays_in_the_folders_state(synced, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("skilldesk.skills.managed_folder.ManagedFolder.remove", refuse)
    assert "could not be removed: Permission denied" in uninstall(synced).failed[0]
    assert sync_to(synced).unchanged == 5


OWN = {"slides/.env": "KEY=mine", "slides/scripts/config.json": "{}", "slides/node_modules/left/index.js": "1"}


def test_the_users_settings_and_packages_in_a_skill_stay_through_syncs_and_updates(cli, team, synced):
    write(synced, OWN)
    assert not sync_to(synced).changes
    team.admit("slides", {"notes.md": "New"})
    report = sync_to(synced)
    assert (report.updated, report.set_aside) == (["slides"], [])
    assert {path: (synced / path).read_text() for path in OWN} == OWN
    cli("verify", synced)


@pytest.mark.parametrize("is_revoked", [False, True])
def test_the_users_settings_are_set_aside_when_they_cannot_stay(team, synced, is_revoked):
    write(synced, OWN)
    if is_revoked:
        team.revoke("slides")
    else:
        team.admit("slides", {"scripts/config.json": "The team's"})
    (aside,) = sync_to(synced).set_aside
    assert Path(aside.path, "scripts/config.json").read_text() == "{}"
    assert (synced / "slides/.env").exists() != is_revoked


def test_an_agent_that_would_see_skills_twice_is_named(cli, team):
    assert cli("sync", team.source, "--agent", "gemini").err == ""
    assert "gemini reads both" in cli("sync", team.source, "--agent", "codex").err
