"""The whole path, through a command that was installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.conftest import needs
from tests.desk_page import DeskPage
from tests.programs import app_running
from tests.support import REQUESTS, ROOT, Script, eventually, files_in, skill, skills


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    uv, folder = needs(shutil.which("uv"), "uv"), tmp_path_factory.mktemp("installed")

    def run(*arguments, check=True):
        return subprocess.run([uv, "-q", *arguments], cwd=folder, check=check)

    run("venv", "--no-project", "--python", sys.executable, "venv")
    # Only this question, which nothing in the checkout affects, may lead to a skip.
    asked = run("pip", "install", "-p", "venv", "--dry-run", "--refresh", "hatchling", check=False)
    needs(asked.returncode == 0, "a package index")
    run("build", "--wheel", "--out-dir", ".", ROOT)
    run("pip", "install", "-p", "venv", "-c", ROOT / "constraints.txt", *folder.glob("*.whl"))
    return folder / "venv/bin/skilldesk"


@pytest.fixture(autouse=True)
def _only_the_wheel(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


def test_find_judge_review_admit_route_export(program, github, claude, context, tmp_path):
    def run(*arguments):
        return json.loads(subprocess.run([program, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout)

    repo = github.add("acme/skills", skills("slides") | {"skills/slides/run.sh": Script()}, topics=["agent-skills"])
    approved = {"SKILL.md": skill("slides").encode(), "run.sh": Script().text.encode()}
    with app_running(program=program) as app:
        eventually(lambda: "Run done" in app.output())
        assert "capped at $1.00 a day" in app.output()
        tab = DeskPage(context, app.link)
        tab.shows("Scored by claude-haiku-5-5", ".card")
        assert run("route", REQUESTS["slides"])["outcome"] == "none"
        tab.click("Admit")
        tab.click("Yes, admit")
        tab.shows("Admitted slides", ".message")
        assert run("route", REQUESTS["slides"])["picks"] == ["slides"]
        run("export", "out")
        exported = files_in(tmp_path / "out")
        assert files_in(tmp_path / "out/skills/slides") == approved
        assert os.access(tmp_path / "out/skills/slides/run.sh", os.X_OK)

        repo.git.commit({"skills/slides/SKILL.md": skill("slides", "Changed upstream.")})
        assert run("run")["changed"] == 1
        run("export", "out")
        assert files_in(tmp_path / "out") == exported


def test_the_demo_keeps_its_decisions_apart_and_calls_nobody(program, github, claude, context, home):
    with app_running("--demo", program=program) as app:
        eventually(lambda: "Run done: 0 new, 1 changed" in app.output())
        tab = DeskPage(context, app.url)
        tab.views("on-call-handover")
        tab.press("j")
        tab.views("release-notes")
        tab.shows("is merged in", ".card")
        tab.shows("deprecations", ".changed")
        expect(tab.page.locator(".chip.new")).to_have_text(["gh", "GH_TOKEN"])
        tab.press("a")
        tab.read_dialog()
        tab.confirm("Admitted release-notes")
        app.terminate()
        app.wait(30)
        assert "Traceback" not in app.output()
    with app_running("--demo", program=program) as app:
        tab = DeskPage(context, f"{app.url}/decisions")
        expect(tab.page.locator(".rows td:nth-child(4)")).to_have_text(["admit", "revoke", "edit", *["admit"] * 4])
    assert (github.requests, claude.requests, home.exists()) == ([], [], False)


def test_the_demos_skills_raise_only_the_warnings_that_they_were_written_to_show(cli):
    checked = cli.json("check", ROOT / "skilldesk/daily/examples", code=1)["skills"]
    found = {
        (one["name"], finding["rule"])
        for one in checked
        for finding in one["findings"]
        if finding["severity"] != "info"
    }
    assert {pair for pair in found if pair[0] != "repo-speed-up"} == {
        ("accessibility-audit", "restrictive-licence"),
        ("incident-timeline", "invalid-yaml"),
    }


def test_a_first_visit_with_nothing_found_says_what_to_do(program, github, context):
    with app_running(program=program) as app:
        tab = DeskPage(context, app.link)
        tab.shows("Nothing to review yet")
        tab.shows("No ANTHROPIC_API_KEY is set")
        for title, text in (
            ("Queue", "Nothing matches"),
            ("Register", "The register is empty"),
            ("Try", "Type a request"),
        ):
            tab.go(title)
            tab.shows(text)
