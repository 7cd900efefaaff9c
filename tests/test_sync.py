import json
import os
import shutil

import pytest

from tests.support import Link, Script, files_in, skill, write


@pytest.fixture
def laptop(cli, source, tmp_path, setting):
    setting(export_folder=tmp_path / "out")
    cli("import", write(source, {"skills/slides/run.sh": Script(), "agents/helper.md": skill("helper")}), "--yes")
    return write(tmp_path / "laptop", {"mine/SKILL.md": "My own"})


def sync(cli, *options, code=0):
    return cli.json("sync", "out", "--to", "laptop", *options, code=code)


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
    assert cli.json("sync", "older", "--to", laptop, "--reset")["installed"] == ["slides"]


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
        (lambda entry, out: entry["files"][1].update(size=2**40), "limits.skill_bytes"),
    ],
)
def test_a_bad_export_changes_nothing(cli, laptop, tmp_path, damage, cause):
    register = json.loads((tmp_path / "out/register.json").read_bytes())
    damage(register["entries"][-1], tmp_path / "out")
    write(tmp_path / "out", {"register.json": json.dumps(register)})
    assert cause in cli.fails("sync", "out", "--to", laptop)
    assert list(files_in(laptop)) == ["mine/SKILL.md"]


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
