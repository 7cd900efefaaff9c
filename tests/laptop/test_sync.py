import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from skilldesk.export.key import signing_secret
from skilldesk.laptop.sync.run import uninstall
from skilldesk.protocol.signature import signed
from tests.programs import NOWHERE
from tests.support import Link, Script, files_in, skill, write


@pytest.fixture
def laptop(cli, source, tmp_path, setting):
    setting(export_folder=tmp_path / "out")
    cli("import", write(source, {"skills/slides/run.sh": Script(), "agents/helper.md": skill("helper")}), "--yes")
    return write(tmp_path / "laptop", {"mine/SKILL.md": "My own"})


def sync(cli, *options, code=0):
    return cli.json("sync", "out", "--to", "laptop", *options, code=code)


def held(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def sign_again(desk, register):
    del register["signature"]
    Path("out/register.json").write_bytes(signed(json.dumps(register).encode(), signing_secret(desk.db)))


def test_it_installs_updates_and_removes_and_touches_nothing_else(cli, laptop, source):
    assert (len(sync(cli, "--dry-run")["installed"]), len(files_in(laptop))) == (5, 1)
    sync(cli)
    assert os.access(laptop / "slides/run.sh", os.X_OK)
    cli("import", write(source, {"skills/slides/run.sh": None}), "--yes")
    cli("revoke", "mastodon", "--yes")
    report = sync(cli)
    assert (report["updated"], report["removed"], report["unchanged"]) == (["slides"], ["mastodon"], 3)
    assert list(files_in(laptop / "slides")) == ["SKILL.md"] and not (laptop / "mastodon").exists()
    assert (laptop / "mine/SKILL.md").read_text() == "My own"
    cli("verify", laptop)


def test_verify_names_each_difference(cli, laptop):
    sync(cli)
    write(laptop, {"mastodon/SKILL.md": "Edited", "pdf-forms/SKILL.md": None, "pg-migrate/x": Link("SKILL.md")})
    (laptop / "slides/run.sh").chmod(0o644)
    assert cli("verify", laptop, code=1).out.splitlines() == [
        "changed: mastodon/SKILL.md",
        "missing: pdf-forms/SKILL.md",
        "added: pg-migrate/x",
        "changed: slides/run.sh",
    ]


def test_a_local_edit_is_set_aside_and_keeps_no_revoked_skill_active(cli, laptop, tmp_path):
    sync(cli)
    write(laptop, {"slides/SKILL.md": "Edited", "mastodon/notes.md": "Mine"})
    cli("revoke", "slides", "--yes")
    aside = {row["name"]: tmp_path / row["path"] for row in sync(cli)["set_aside"]}
    assert ((aside["slides"] / "SKILL.md").read_text(), (aside["mastodon"] / "notes.md").read_text()) == (
        "Edited",
        "Mine",
    )
    assert not (laptop / "slides").exists() and not aside["slides"].is_relative_to(laptop)


def test_a_folder_that_it_did_not_install_is_left_alone(cli, laptop):
    write(laptop, {"slides/SKILL.md": "My own slides"})
    assert sync(cli, code=3)["in_the_way"] == ["slides"]
    assert files_in(laptop / "slides") == {"SKILL.md": b"My own slides"}


def test_an_older_export_is_refused(cli, laptop, tmp_path):
    shutil.copytree(tmp_path / "out", tmp_path / "older")
    cli("revoke", "slides", "--yes")
    sync(cli)
    assert "older" in cli.fails("sync", "older", "--to", laptop)
    assert cli.json("sync", "older", "--to", laptop, "--reset")["installed"] == []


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
def test_a_bad_export_changes_nothing(cli, laptop, desk, tmp_path, damage, cause):
    register = json.loads((tmp_path / "out/register.json").read_bytes())
    damage(register["entries"][-1], tmp_path / "out")
    sign_again(desk, register)
    assert cause in cli.fails("sync", "out", "--to", laptop)
    assert held(laptop) == ["mine"]


def test_each_agent_has_its_own_folder(cli, laptop, tmp_path):
    for agent in ("claude-code", "codex", "cursor", "copilot", "gemini"):
        cli("sync", "out", "--agent", agent)
    folders = sorted(path.parts[-3] for path in (tmp_path / "user").glob("*/skills/slides"))
    assert folders == [".agents", ".claude", ".copilot", ".cursor", ".gemini"]
    assert (tmp_path / "user/.claude/agents/helper.md").read_text() == skill("helper")


def test_nothing_that_a_skill_holds_can_block_a_revocation(cli, laptop):
    sync(cli)
    for name in ("slides", "pdf-forms"):
        os.mkfifo(laptop / name / "pipe")
    cli("revoke", "slides", "mastodon", "--yes")
    assert sync(cli)["removed"] == ["mastodon", "slides"] and not (laptop / "slides").exists()
    cli("verify", laptop)


def test_verify_covers_the_copies_that_clients_install_from(cli, laptop, tmp_path):
    paths = [".well-known/agent-skills/slides.zip", "plugins/team-skills/skills/slides/SKILL.md"]
    cli("verify", "out")
    write(tmp_path / "out", dict.fromkeys(paths, "Edited"))
    assert cli("verify", "out", code=1).out.splitlines() == [f"changed: {path}" for path in paths]


def test_a_relative_export_folder_does_not_follow_the_current_one(cli, queued, setting, home):
    setting(export_folder="site")
    cli.admit("slides")
    assert (home / "site/skills/slides").is_dir()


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


@pytest.mark.parametrize("fault", ["limit", "full disk", "damaged file", "unreadable entry"])
def test_a_revocation_arrives_whatever_else_fails(cli, laptop, desk, source, setting, monkeypatch, tmp_path, fault):
    sync(cli)
    write(laptop, {"mastodon/notes.md": "Mine"})
    cli("import", write(source, {"skills/big/SKILL.md": skill("big"), "skills/big/data": "x" * 5000}), "--yes")
    cli("revoke", "slides", "mastodon", "--yes")
    if fault == "limit":
        setting(limits_skill_bytes=2000)
    elif fault == "full disk":
        fill_the_disk(monkeypatch)
    elif fault == "damaged file":
        write(tmp_path, {"out/skills/big/data": "y"})
    else:
        register = json.loads(Path("out/register.json").read_bytes())
        register["entries"][0]["kind"] = "from-a-later-release"
        sign_again(desk, register)
    report = sync(cli, code=1)
    assert (report["removed"], report["installed"], bool(report["failed"])) == (["mastodon", "slides"], [], True)
    assert [path.parent.name for path in sorted(laptop.glob("*/SKILL.md"))] == [
        "docker-slim", "mine", "pdf-forms", "pg-migrate"
    ]  # fmt: skip
    assert b"Mine" in files_in(tmp_path).values()


def test_a_version_that_was_rolled_back_goes_though_its_successor_cannot_come(cli, laptop, source, tmp_path):
    (first,) = (row["sequence"] for row in cli.json("log") if row["name"] == "slides")
    cli("import", write(source, {"skills/slides/run.sh": "Harmful"}), "--yes")
    sync(cli)
    cli("rollback", "slides", "--to", first, "--yes")
    write(tmp_path, {"out/skills/slides/run.sh": None})
    assert sync(cli, code=1)["removed"] == ["slides"] and not (laptop / "slides").exists()


def test_a_laptop_that_cannot_reach_its_register_says_what_that_means(cli, laptop):
    assert cli.fails("sync", NOWHERE, "--to", laptop).startswith("Cannot read")
    sync(cli)
    assert "Revocations are not arriving" in cli.fails("sync", NOWHERE, "--to", laptop)


def test_litter_is_no_edit_and_bytecode_is_deleted(cli, laptop):
    sync(cli)
    litter = ["slides/.DS_Store", "slides/__pycache__/run.cpython-311.pyc"]
    write(laptop, dict.fromkeys(litter, "x"))
    assert cli.json("verify", laptop) == {"ok": True, "problems": [], "litter": litter}
    assert [sync(cli)[key] for key in ("unchanged", "set_aside")] == [5, []]
    assert sorted(files_in(laptop / "slides")) == [".DS_Store", "SKILL.md", "run.sh"]
    write(laptop, {"slides/__pycache__/run.py": "x"})
    cli("verify", laptop, code=1)


def test_what_was_set_aside_is_kept_for_the_stated_time(cli, laptop, tmp_path):
    names = ["20200101T000000.000000", "until-20200101T000000.000000", "until-29990101T000000.000000"]
    aside = write(tmp_path / ".laptop.skilldesk/set-aside", {f"{name}/slides/SKILL.md": "Mine" for name in names})
    sync(cli)
    assert held(aside) == [names[0], names[2]]


def test_collections_combine_and_a_folder_remembers_its_choice(cli, laptop):
    cli("collection", "add", "office", "slides", "pdf-forms", "--yes")
    cli("collection", "add", "ops", "docker-slim", "--yes")
    sync(cli, "--collection", "Office", "--collection", "ops", "--name", "mastodon")
    assert held(laptop) == ["docker-slim", "mastodon", "mine", "pdf-forms", "slides"]
    cli("collection", "add", "ops", "pg-migrate", "--yes")
    cli("collection", "remove", "office", "slides", "--yes")
    cli("revoke", "mastodon", "--yes")
    report = cli.json("sync", "--to", laptop)
    assert (report["installed"], report["removed"]) == (["pg-migrate"], ["mastodon", "slides"])
    assert sync(cli, "--all")["installed"] == ["slides"]
    for option, cause in (("--collection", "There is no collection typo"), ("--name", "not in this export")):
        assert cause in cli.fails("sync", "--to", laptop, option, "typo")


@pytest.mark.parametrize("narrower", [["out", "--name", "slides"], ["part"]])
def test_a_changed_selection_says_what_it_would_remove_and_holds_no_revocation_back(cli, laptop, narrower):
    sync(cli)
    cli("revoke", "mastodon", "--yes")
    cli("export", "part", "--name", "slides")
    assert "not revoked: docker-slim, pdf-forms, pg-migrate." in cli("sync", *narrower, "--to", laptop, code=2).err
    assert held(laptop) == ["docker-slim", "mine", "pdf-forms", "pg-migrate", "slides"]
    cli("sync", *narrower, "--to", laptop, "--yes")
    assert held(laptop) == ["mine", "slides"]


def test_uninstalling_leaves_what_is_the_users(cli, laptop, tmp_path):
    sync(cli)
    write(laptop, {"slides/notes.md": "Mine"})
    (aside,) = uninstall(laptop).set_aside
    assert (list(files_in(laptop)), Path(aside.path, "notes.md").read_text()) == (["mine/SKILL.md"], "Mine")
