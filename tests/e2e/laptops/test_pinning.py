"""A repository keeps the versions that it pins, through a desk's updates and revocations."""

from datetime import timedelta
from pathlib import Path

import pytest

from skilldesk.registry.decide import journal
from tests.laptop.publisher import as_a_clone
from tests.support import GitRepository, skill, write

SKILLS = Path(".claude/skills")
PINS = Path("skilldesk-pins.json")


@pytest.fixture
def project(cli, admitted, source, tmp_path, setting, monkeypatch):
    """Pins slides and helper, and is the current folder."""
    cli("import", write(source, {"agents/helper.md": skill("helper")}), "--yes")
    setting(export_folder=tmp_path / "out")
    cli("collection", "add", "office", "slides", "helper", "--yes")
    repository = GitRepository(tmp_path / "project")
    monkeypatch.chdir(write(repository.folder, {".claude/skills/ours/SKILL.md": skill("ours")}))
    cli("sync", tmp_path / "out", "--pin", "--collection", "office")
    return repository


def held():
    return sorted(path.name for path in Path(".claude").glob("[!.]*/[!.]*"))


def publish_update(cli, source, body="Newer."):
    cli("import", write(source, {"skills/slides/SKILL.md": skill("slides", body)}), "--yes")


def test_pinned_versions_are_installed_until_someone_updates(cli, project, source, monkeypatch):
    project.run("add", "-A")
    assert "skilldesk-sync" not in project.run("ls-files") and "lock" not in project.run("ls-files")
    publish_update(cli, source)
    cli("collection", "add", "office", "mastodon", "--yes")
    as_a_clone()
    pins = PINS.read_bytes()
    assert cli.json("sync", "--check", code=1)["installed"] == ["slides", "helper.md"]
    for arguments in ([], ["--to", SKILLS]):
        cli("sync", *arguments)
        assert ((SKILLS / "slides/SKILL.md").read_text(), PINS.read_bytes()) == (skill("slides"), pins)
    cli("sync", "--collection", "office", code=2)
    monkeypatch.chdir(".claude")
    report = cli.json("sync", "--update")
    assert (report["installed"], report["updated"]) == (["mastodon"], ["slides"])
    cli("verify")
    cli("sync", "--check")


@pytest.mark.parametrize("is_a_clone", [False, True])
def test_a_revocation_beats_a_pin_to_any_version(cli, project, source, is_a_clone):
    publish_update(cli, source)
    cli("revoke", "slides", "--yes")
    if is_a_clone:
        as_a_clone(with_skills=True)
    report = cli.json("sync")
    assert (report["removed"], report["set_aside"], held()) == (["slides"], [], ["helper.md", "ours"])
    assert "revoked" in report["notices"][0]
    cli("verify", code=1)
    publish_update(cli, source, "Mended.")
    assert cli.json("sync")["installed"] == []


def test_undoing_a_revocation_serves_the_pinned_version_again(cli, project, source):
    publish_update(cli, source)
    cli("revoke", "slides", "--yes")
    cli("sync")
    cli("undo", "--yes")
    cli("sync")
    assert (SKILLS / "slides/SKILL.md").read_text() == skill("slides")


@pytest.mark.parametrize(("days", "code"), [(179, 0), (181, 1)])
def test_an_earlier_version_is_kept_for_the_stated_time(cli, project, source, monkeypatch, days, code):
    publish_update(cli, source)
    later = journal.now() + timedelta(days)
    monkeypatch.setattr(journal, "now", lambda: later)
    cli("revoke", "mastodon", "--yes")
    as_a_clone()
    cli("sync", code=code)
    assert ("slides" in held()) == (not code)
