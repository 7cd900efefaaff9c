"""The team's own repository, as a source and as an import."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from skilldesk.store.team_tables import LaptopFolder
from tests.curator import ALARMING
from tests.support import ROOT, GitRepository, Script, listed, skill, write

OWN = {"skills/payroll/SKILL.md": skill("payroll"), "skills/on-call/SKILL.md": skill("on-call")}


@pytest.fixture
def own(tmp_path):
    return GitRepository(tmp_path / "own").commit(OWN, "--author=Ada <ada@example.com>")


def rules_of(row):
    return [finding["rule"] for finding in row["findings"]]


def exported(cli, tmp_path):
    cli("export", tmp_path / "export")
    return json.loads((tmp_path / "export/register.json").read_text())


@pytest.mark.parametrize("place", ["url", "folder"])
def test_what_is_merged_comes_first_with_its_commit_and_author(cli, queued, own, place):
    first = own.head
    own.run("switch", "-q", "-c", "change")
    written = own.commit({"skills/payroll/SKILL.md": skill("payroll", "New.")}, "--author=Bo <bo@example.com>").head
    own.run("switch", "-q", "main")
    own.run("merge", "-q", "--no-ff", "-m", "Merge", "change")
    cli("sources", "team", getattr(own, place), "--collection", "Back End")
    rows = cli.json("queue")[:2]
    assert {(row["name"], row["author"], row["commit"]) for row in rows} == {
        ("on-call", "Ada", first),
        ("payroll", "Bo", written),
    }
    assert all(row["author"] in row["why"] and "no-licence" not in rules_of(row) for row in rows)


def test_a_source_that_was_crawled_before_can_be_marked_and_unmarked(cli, own):
    cli("crawl", own.url)
    assert "no-licence" in rules_of(cli.waiting("payroll"))
    cli("sources", "team", own.url, "--collection", "backend")
    assert (cli.waiting("payroll")["author"], rules_of(cli.waiting("payroll"))) == ("Ada", [])
    assert "the team's, for backend" in cli("sources").out
    cli("sources", "team", own.url, "--off")
    assert "no-licence" in rules_of(cli.waiting("payroll"))


def test_an_admission_joins_the_collection_unless_a_person_took_it_out(cli, own):
    cli("sources", "team", own.url, "--collection", "backend")
    cli("admit", "payroll", "on-call", "--yes")
    cli("collection", "remove", "backend", "on-call", "--yes")
    cli("crawl", own.commit({path: f"{text}More.\n" for path, text in OWN.items()}).url)
    cli("admit", "payroll", "on-call", "--yes")
    assert {row["name"]: row["collections"] for row in cli.json("list")} == {"payroll": ["backend"], "on-call": []}


def test_what_was_imported_is_not_listed_again(cli, own):
    cli("import", own.folder, "--yes")
    cli("sources", "team", own.commit({"skills/slides/SKILL.md": skill("slides")}).url, "--collection", "backend")
    assert listed(cli) == ["slides"]


def test_import_takes_a_collection_and_records_only_a_true_commit(cli, own, tmp_path):
    write(own.folder, {"skills/on-call/SKILL.md": skill("on-call", "Not committed.")})
    ran = cli("import", own.folder / "skills", "--collection", "backend", "--yes")
    assert "differs from the last one: on-call" in ran.err and "laptop" not in ran.err
    found = {entry["name"]: (entry["commit"], entry["collections"]) for entry in exported(cli, tmp_path)["entries"]}
    assert found == {"payroll": (own.head, ["backend"]), "on-call": ("", ["backend"])}


def test_import_says_when_an_entry_would_reach_no_laptop(cli, own, desk):
    assert "laptop" not in cli("import", own.folder / "skills/payroll", "--yes").err
    cli("collection", "add", "backend", "payroll", "--yes")
    assert "would reach no laptop" in cli("import", own.folder / "skills/on-call", "--yes").err
    with desk.db.write() as session:
        session.add(LaptopFolder(id="one", collections=["backend"]))
    ran = cli("import", own.folder / "skills/on-call", "--collection", "design", "--yes")
    assert "No laptop would get on-call: they take only backend" in ran.err


def test_an_import_from_another_clone_is_an_update(cli, own, tmp_path):
    own.run("clone", "-q", own.url, str(tmp_path / "first"))
    cli("import", tmp_path / "first", "--yes")
    own.commit({"skills/payroll/SKILL.md": skill("payroll", "New.")}).run(
        "clone", "-q", own.url, str(tmp_path / "next")
    )
    assert cli.json("import", tmp_path / "next", "--yes") == {"imported": 1, "unchanged": 1, "skipped": []}
    register = exported(cli, tmp_path)
    assert (register["withdrawn"], [entry["name"] for entry in register["earlier"]]) == ({}, ["payroll"])


def test_an_import_that_clashes_with_an_edit_waits_as_an_update(cli, own):
    cli("import", own.folder, "--yes")
    cli("edit", "payroll", "--description", "Ours.", "--yes")
    own.commit({"skills/payroll/SKILL.md": skill("payroll", description="Theirs.")})
    assert "clashes with an edit" in cli("import", own.folder, "--yes").err
    assert cli.json("list")[1]["description"] == "Ours."
    cli("admit", "payroll", "--keep", "theirs", "--yes")
    assert cli.json("list")[1]["description"] == "Theirs."


def test_the_workflow_passes_clean_skills_and_fails_on_an_alarm(own, tmp_path):
    (job,) = yaml.safe_load((ROOT / "schedules/check-skills.yml").read_text())["jobs"].values()
    (tmp_path / "runner").mkdir()
    (tmp_path / "runner/skilldesk").symlink_to(sys.prefix)

    def run():
        variables = os.environ | {"RUNNER_TEMP": str(tmp_path / "runner")}
        command = ["bash", "-e", "-c", job["steps"][-1]["run"]]
        return subprocess.run(command, cwd=own.folder, env=variables, capture_output=True, text=True)

    passed = run()
    assert passed.returncode == 0 and "2 checked" in passed.stdout and "licence" not in passed.stdout
    own.commit({"skills/payroll/SKILL.md": skill("payroll", ALARMING)})
    assert run().returncode == 1


@pytest.mark.parametrize("change", [{"a.md": "Two"}, {"a.md": Script("One")}, {"a.md": None}, {"c.md": "One"}])
def test_no_commit_is_recorded_for_files_that_it_holds_only_elsewhere(cli, own, change):
    own.commit({"skills/payroll/a.md": "One", "skills/payroll/b.md": "Two"})
    write(own.folder / "skills/payroll", change)
    assert "differs from the last one: payroll." in cli("import", own.folder, "--yes").err
