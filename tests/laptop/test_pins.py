"""A repository pins its own skills, and the file that says so may be a stranger's."""

import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from skilldesk.registry.decide import journal
from tests.fakes.loopback import Loopback, Reply
from tests.support import GitRepository, Link, files_in, skill, write

SKILLS = Path(".claude/skills")
PINS = Path("skilldesk-pins.json")


@pytest.fixture
def project(cli, source, tmp_path, setting, monkeypatch):
    """Pins slides and helper, and is the current folder."""
    setting(export_folder=tmp_path / "out")
    cli("import", write(source, {"agents/helper.md": skill("helper")}), "--yes")
    cli("collection", "add", "office", "slides", "helper", "--yes")
    repository = GitRepository(tmp_path / "project")
    monkeypatch.chdir(write(repository.folder, {".claude/skills/ours/SKILL.md": skill("ours")}))
    cli("sync", tmp_path / "out", "--pin", "--collection", "office")
    return repository


def held():
    return sorted(path.name for path in Path(".claude").glob("[!.]*/[!.]*"))


def publish_update(cli, source, body="Newer."):
    cli("import", write(source, {"skills/slides/SKILL.md": skill("slides", body)}), "--yes")


def as_a_clone(*, with_skills=False):
    for name in (".skills.skilldesk", ".agents.skilldesk", *(() if with_skills else ("skills/slides", "agents"))):
        shutil.rmtree(Path(".claude", name))
    for state in Path(".claude").glob("*/.skilldesk-sync.json"):
        state.unlink()


def change_pins(**changes):
    PINS.write_text(json.dumps(json.loads(PINS.read_text()) | changes))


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


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"slides/SKILL.md": "Edited"}, "changed: .claude/skills/slides"),
        ({"slides/SKILL.md": None}, "missing: .claude/skills/slides"),
        ({"slides/__pycache__/run.cpython-311.pyc": "x"}, "added: .claude/skills/slides/__pycache__"),
        ({"unapproved/SKILL.md": "New"}, "added: .claude/skills/unapproved"),
    ],
)
def test_the_check_needs_only_the_repository(cli, project, tmp_path, change, said):
    as_a_clone(with_skills=True)
    shutil.rmtree(tmp_path / "out")
    cli("verify")
    write(SKILLS, change)
    assert all(cli("verify", *folder, code=1).out.startswith(said) for folder in ([], ["."], [SKILLS]))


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


def test_a_source_that_only_the_file_names_needs_confirming_and_never_gets_the_token(cli, project, setting, tmp_path):
    def answer(request):
        if "authorization" not in request.headers and site.wants_token:
            return Reply(401, headers={"WWW-Authenticate": "Bearer"})
        return Reply(body=(tmp_path / "out" / request.path[1:]).read_bytes())

    setting(SKILLDESK_TOKEN="secret")
    with Loopback(answer) as site:
        site.wants_token = False
        change_pins(source=site.url)
        as_a_clone()
        assert site.url in cli("sync", code=2).err and not site.requests
        cli("sync", "--yes")
        site.wants_token = True
        assert "401" in cli.fails("sync", "--update") and "401" in cli.fails("resync")
        assert "slides" in held() and not any("authorization" in request.headers for request in site.requests)
        cli("sync", site.url)
        cli("sync")
        assert [request.headers["authorization"] for request in site.requests[-2:]] == ["Bearer secret"] * 2


def test_the_files_key_is_needed_of_a_source_that_is_new_here(cli, project, tmp_path):
    change_pins(source=str(shutil.copytree(tmp_path / "out", tmp_path / "mirror")), key="ed25519:" + "0" * 64)
    as_a_clone()
    assert "signed by" in cli.fails("sync", "--yes")


@pytest.mark.parametrize(
    ("pins", "links", "cause"),
    [
        ({"folders": {"skill": "../outside"}}, {}, "within"),
        ({"folders": {"skill": "."}}, {}, "within"),
        ({"folders": {"skill": ".git/hooks"}}, {}, "within"),
        ({"folders": {"skill": "link/skills"}}, {"link": Link("../outside")}, "within"),
        ({"folders": {"skill": "s"}}, {".s.skilldesk": Link("../outside")}, "is a link"),
        ({"digests": {"skills/../../outside": "0" * 64}}, {}, "not valid"),
        ({"source": None}, {}, "not valid"),
    ],
)
def test_a_strangers_file_reaches_nothing_outside_its_repository(cli, project, tmp_path, pins, links, cause):
    outside = write(tmp_path / "outside", {"staging/mine": "Mine"})
    change_pins(**pins)
    write(project.folder, links)
    assert cause in cli.fails("sync", "--yes")
    assert list(files_in(outside)) == ["staging/mine"]
