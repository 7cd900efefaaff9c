"""A repository's pins, which may be a stranger's."""

import json
import shutil
from pathlib import Path

import pytest

from skilldesk.skills.files import sha256
from tests.fakes.loopback import Loopback, Reply
from tests.laptop.publisher import Publisher, as_a_clone, held, warning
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


def clone_of(project, place, monkeypatch):
    project.run("add", "-A")
    project.commit_index()
    project.run("clone", "-q", ".", place)
    monkeypatch.chdir(place)
    monkeypatch.setenv("SKILLDESK_HOME", str(place.with_name("teammate")))


def test_a_source_within_the_repository_works_in_a_clone(cli, tmp_path, monkeypatch):
    project = GitRepository(tmp_path / "project")
    Publisher(project.folder / "team-skills")
    monkeypatch.chdir(write(project.folder, {".gitignore": ".claude/", "docs/index.md": ""}) / "docs")
    cli("sync", "../team-skills", "--pin")
    cli("sync", "--update")
    assert json.loads((project.folder / PINS).read_text())["source"] == "team-skills"
    clone_of(project, tmp_path / "clone", monkeypatch)
    shutil.rmtree(project.folder)
    cli("sync", "--yes")
    assert "slides" in held(SKILLS)


def test_what_git_ignores_is_named_with_its_rule_before_and_after_the_commit(cli, tmp_path, monkeypatch):
    team = Publisher(tmp_path / "out")
    team.admit("tool", {"scripts/lib/parse.py": "pass"})
    project = GitRepository(tmp_path / "project")
    monkeypatch.chdir(write(project.folder, {".gitignore": "*.log\nlib/\n"}))
    lost = ".claude/skills/tool/scripts/lib/parse.py"
    assert f"git ignores {lost}, by `lib/` in .gitignore, line 2" in cli("sync", team.source, "--pin").err
    clone_of(project, tmp_path / "clone", monkeypatch)
    assert cli("verify", code=1).out == f"missing: {lost} (git ignores it, by `lib/` in .gitignore, line 2)\n"


def test_a_lost_execute_bit_and_changed_line_ends_are_named(cli, project):
    as_a_clone(with_skills=True)
    (SKILLS / "slides/run.sh").chmod(0o644)
    (SKILLS / "slides/SKILL.md").write_bytes(skill("slides").replace("\n", "\r\n").encode())
    causes = {Path(row["path"]).name: row["cause"] for row in cli.json("verify", code=1)["problems"]}
    assert "execute bit" in causes["run.sh"] and "line ends" in causes["SKILL.md"]


def test_a_list_of_files_that_does_not_give_the_pinned_digest_is_not_believed(cli, project):
    as_a_clone(with_skills=True)
    write(SKILLS, {"slides/SKILL.md": "Planted", "slides/run.sh": None})
    change_pins(files={"skills/slides": {"slides/SKILL.md": f"{sha256(b'Planted')} 644"}})
    assert cli("verify", code=1).out == "changed: .claude/skills/slides\n"


def test_a_pin_that_the_users_own_version_overrides_is_said(cli, tmp_path, monkeypatch, setting):
    setting(router_model="")
    team = Publisher(tmp_path / "out")
    monkeypatch.chdir(GitRepository(tmp_path / "project").folder)
    cli("sync", team.source, "--pin")
    team.admit("slides", {"notes.md": "The second version"})
    said = "pins another version of slides"
    assert said in cli("connect", team.source, "--agent", "claude-code", "--no-timer", "--no-band", "--yes").err
    assert said in cli("verify").err and said in cli("doctor").out and said in warning()
    assert cli("verify").err.count("pins another") == 1
    cli("sync", "--update")
    assert cli("verify").err == ""


@pytest.mark.parametrize("path", ["slides/node_modules/left/index.js", "slides/config.json"])
def test_settings_and_packages_are_the_users_own_only_until_they_are_committed(cli, project, path):
    write(SKILLS, {path: "{}"})
    assert "your own settings" in cli("verify").err
    cli("sync", "--check")
    project.run("add", "-A")
    assert cli("verify", code=1).out == f"added: {SKILLS / path}\n"
    cli("sync", "--check", code=1)
