"""The manual's commands run, its settings load, its links lead somewhere, and its reference is the code's."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from skilldesk.settings.load import load_settings
from tests.support import ROOT, GitRepository, skill, write

REFERENCE = ROOT / "docs/reference.md"
MANUAL = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {REFERENCE})]
FIRST = ROOT / "docs/getting-started.md"


def blocks(page, language):
    """A block marked `sh` is run. One marked `shell` installs something or never ends, and is not."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_commands(cli, page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("skilldesk "):
            cli(*shlex.split(line.partition(" > ")[0])[1:])
        else:
            subprocess.run(["sh", "-c", line], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "sh")], ids=lambda page: page.stem)
def test_the_commands_of_a_page_run_after_those_of_getting_started(cli, page, tmp_path, monkeypatch):
    monkeypatch.chdir(GitRepository(tmp_path / "clone").folder)
    shutil.copytree(ROOT / "skilldesk/daily/examples", "skilldesk/daily/examples")
    case = {"task": "write the release notes for v2", "expect": ["release-notes"]}
    files = {"../billing-api/requirements.txt": "django\n", "our-skills/payroll/SKILL.md": skill("payroll")}
    write(Path(), files | {"cases.jsonl": json.dumps(case)})
    (Path.home() / ".claude").mkdir()
    # The reader is at a terminal, and says yes.
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True, raising=False)
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: True)
    for one in dict.fromkeys([FIRST, page]):
        run_commands(cli, one)


@pytest.mark.parametrize(
    "text", [text for page in MANUAL for text in blocks(page, "toml")], ids=lambda text: text.split()[0]
)
def test_the_manuals_settings_load(home, text):
    defaults = load_settings()
    write(home, {"skilldesk.toml": text})
    assert load_settings() != defaults


def test_the_reference_is_generated_from_todays_code():
    assert REFERENCE.read_text() == runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()


def test_the_manual_is_short():
    assert sum(len(page.read_text().split()) for page in MANUAL) < 10_000


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")]),
    ids=lambda page: page.stem,
)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
