"""A repository's pins, which may be a stranger's."""

import json
import shutil
from pathlib import Path

import pytest

from tests.fakes.loopback import Loopback, Reply
from tests.laptop.publisher import Publisher, as_a_clone, held
from tests.support import GitRepository, Link, files_in, skill, write

SKILLS = Path(".claude/skills")
PINS = Path("skilldesk-pins.json")


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    """Pins slides and helper, and is the current folder."""
    repository = GitRepository(tmp_path / "project")
    monkeypatch.chdir(write(repository.folder, {".claude/skills/ours/SKILL.md": skill("ours")}))
    cli("sync", Publisher(tmp_path / "out").source, "--pin", "--name", "slides", "--name", "helper")
    return repository


def change_pins(**changes):
    PINS.write_text(json.dumps(json.loads(PINS.read_text()) | changes))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"slides/SKILL.md": "Edited"}, "changed: .claude/skills/slides"),
        ({"slides/SKILL.md": None, "slides/run.sh": None}, "missing: .claude/skills/slides"),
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


def test_a_source_that_only_the_file_names_never_gets_the_token(cli, project, setting, tmp_path):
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
        assert "slides" in held(SKILLS) and not any("authorization" in request.headers for request in site.requests)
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
        ({}, {"skilldesk-pins.json": Link("/dev/null")}, "not a file of pins"),
        ({"source": None}, {}, "not valid"),
    ],
)
def test_a_strangers_file_reaches_nothing_outside_its_repository(cli, project, tmp_path, pins, links, cause):
    outside = write(tmp_path / "outside", {"staging/mine": "Mine"})
    change_pins(**pins)
    write(project.folder, links)
    assert cause in cli.fails("sync", "--yes")
    assert list(files_in(outside)) == ["staging/mine"]
