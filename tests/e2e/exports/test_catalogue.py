"""The catalogue, as a teammate uses it."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import feedparser
import pytest

from tests.bare_machine import BareMachine
from tests.clients import claude_code, skills_client
from tests.conftest import tool
from tests.programs import serving
from tests.support import files_in, write


@pytest.fixture
def out(cli, admitted, tmp_path):
    cli("import", write(tmp_path / "own", {"odd/SKILL.md": "---\nname: odd\ndescription: a: b\n---\n"}), "--yes")
    cli("collection", "add", "office", "slides", "pdf-forms", "--yes")
    cli("edit", "slides", "--example", "make me a quarterly deck", "--yes")
    cli("export", folder := tmp_path / "the team's export")
    return folder


def test_it_is_by_collection_searches_what_matters_and_keeps_the_search(out, context, admitted, tmp_path):
    page = context.new_page()
    page.goto((out / "index.html").as_uri())
    assert page.locator("#collection-office h3").all_inner_texts() == ["pdf-forms", "slides"]
    for words, found in (("licence files", []), ("office", ["pdf-forms", "slides"]), ("Quarterly", ["slides"])):
        page.fill("#search", words)
        assert page.locator("article:visible h3").all_inner_texts() == found
    page.get_by_role("link", name="Changelog").click()
    page.go_back()
    assert page.locator("article:visible h3").all_inner_texts() == ["slides"]
    for name in ("index.html", "changelog.html", "feed.xml", "README.md"):
        assert str(tmp_path.parent) not in (out / name).read_text() and str(admitted) not in (out / name).read_text()


def test_every_line_works_as_shown(out, context, tmp_path):
    tool("node_modules/skills")
    page, office = context.new_page(), {"pdf-forms", "slides"}

    def installs(line, laptop):
        (laptop / ".claude").mkdir(parents=True)
        if line.startswith("W="):
            return installed_by(line, laptop)
        for program, *words in map(shlex.split, line.split(" && ")):
            if program == "claude":
                claude_code(laptop, *words)
            elif program == "npx":
                skills_client(laptop, *words[1:], "--yes", "--agent", "claude-code")
            else:
                own = {"HOME": str(laptop), "SKILLDESK_HOME": str(laptop / "desk")}
                command = [Path(sys.executable).with_name(program), *words, "--yes"]
                subprocess.run(command, env=os.environ | own, cwd=laptop, check=True)
        found = [laptop / ".claude/skills", *laptop.glob(".claude/plugins/cache/*/*/*/skills")]
        return {path.name for folder in found for path in folder.glob("[!.]*")}

    def installed_by(line, laptop):
        BareMachine(laptop).shell(f"{line} --no-timer --no-band --yes")
        return {path.name for path in laptop.glob(".claude/skills/[!.]*")}

    def lines(within):
        ways = page.locator(f"{within} .way:not([hidden])").filter(has_not_text="PowerShell")
        return ways.locator("code").all_text_contents()

    page.goto((out / "index.html").as_uri())
    assert [line.split()[0] for line in lines("#entry-odd")] == ["skilldesk"]
    tried = [installs(line, tmp_path / f"a{n}") for n, line in enumerate(lines("#collection-office > details"))]
    assert tried == [office] * 4
    assert installs(lines("#entry-slides")[1], tmp_path / "b") == {"slides"}
    with serving() as server:
        page.goto(server.url)
        assert not any("claude plugin" in line for line in lines("main"))
        tried = [installs(line, tmp_path / f"c{n}") for n, line in enumerate(lines("#entry-slides"))]
        assert installs(lines("#collection-office > details")[1], tmp_path / "d") == office
    assert tried == [{"slides"}] * 2
    assert files_in(tmp_path / "c0/.claude/skills/slides") == files_in(out / "skills/slides")


def test_the_feed_says_what_each_change_was_and_has_only_whole_links(cli, admitted, tmp_path, setting):
    (edited,) = cli.json("edit", "slides", "--description", "Make decks.", "--yes")
    cli("edit", "slides", "--as", "decks", "--yes")
    cli("undo", edited["sequence"] + 1, "--yes")
    (revoked,) = cli.json("revoke", "slides", "--yes")
    cli("undo", revoked["sequence"], "--yes")
    cli("export", "out")
    items = feedparser.parse(tmp_path / "out/feed.xml").entries
    changes = [item.title.partition(":")[0] for item in items[:5]]
    assert (changes, items[0].get("link")) == (["Restored", "Revoked", "Rolled back", "Renamed", "Edited"], None)
    setting(export_url="https://skills.example.com/team")
    cli("export", "out")
    assert feedparser.parse(tmp_path / "out/feed.xml").entries[0].link.startswith("https://skills.example.com/team/")
