"""What the queue's and the register's commands add to the logic below them."""

import pytest

from tests.curator import ALARMING
from tests.support import skill, write


@pytest.fixture
def in_a_terminal(monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: True)
    monkeypatch.setattr("typer.prompt", lambda *_, **__: "Our own host")


def test_decisions_take_names(cli, queued):
    cli("reject", "Slides", "--yes")
    cli("reopen", "slides")
    cli("snooze", "slides", "--days", 3)
    assert cli.json("show", "slides")["state"] == "snoozed"


def test_admit_checks_the_digest_that_is_given(cli, queued):
    assert "Conflict" in cli.fails("admit", 1, "--yes", "--digest", "zz")


def test_admit_passes_on_its_edits(cli, queued):
    edits = ("--as", "decks", "--description", "Makes decks.", "--intent", "documents", "--collection", "Sales Team")
    cli("admit", "slides", "--repair", *edits, "--yes")
    (entry,) = cli.json("list", "--collection", "sales_team")
    assert (entry["name"], entry["description"], entry["intents"]) == ("decks", "Makes decks.", ["documents"])


def test_admit_asks_why_an_alarm_is_accepted(cli, tmp_path, in_a_terminal):
    cli("crawl", write(tmp_path / "s", {"SKILL.md": skill("a", ALARMING)}))
    assert cli.json("admit", "a")[0]["reason"] == "Our own host"


def test_rollback_shows_what_it_changes(cli, admitted, in_a_terminal):
    cli("edit", "slides", "--example", "make a deck", "--yes")
    assert "Example requests: make a deck → none" in cli("rollback", "slides", "--to", 5).err


def test_undo_says_when_there_is_nothing_to_undo(cli, desk):
    assert "None of your decisions" in cli.fails("undo", "--yes")


def test_updates_gives_the_command_that_admits_the_small_ones(cli, admitted):
    cli("crawl", write(admitted, {"skills/slides/notes.md": "A note.\n"}))
    assert "wording; +1 −0 lines" in cli.json("queue")[0]["why"]
    assert "+A note." in cli.json("show", "slides")["diff"]
    ran = cli("updates")
    assert "=== slides/notes.md (added)" in ran.out
    cli(*ran.err.partition("skilldesk ")[2].split(), "--yes")
    assert cli.json("updates")["updates"] == []


def test_queue_tells_of_an_entry_that_was_deleted_upstream(cli, admitted):
    cli("crawl", write(admitted, {"skills/slides/SKILL.md": None}))
    assert "slides was deleted from" in cli("queue").err
    assert [deleted["entry"] for deleted in cli.json("updates")["deleted"]] == ["slides"]


def test_list_takes_several_collections(cli, admitted):
    cli("collection", "add", "web", "mastodon", "slides", "--yes")
    cli("collection", "add", "sales", "slides", "--yes")
    cli("collection", "remove", "web", "slides", "--yes")
    both = cli.json("list", "--collection", "web", "--collection", "sales")
    assert [(row["name"], row["collections"]) for row in both] == [("mastodon", ["web"]), ("slides", ["sales"])]


def test_remove_without_entries_removes_the_collection(cli, admitted):
    cli("collection", "add", "web", "slides", "--yes")
    assert "web   1     slides" in cli("collection").out
    assert "no collection wbe. There is web." in cli.fails("collection", "remove", "wbe", "--yes")
    cli("collection", "remove", "web", "--yes")
    assert cli.json("collection") == []


def test_insights_say_how_well_scores_predicted_decisions(cli, admitted):
    assert cli.json("insights")["predictions"][0]["admitted"] == 5
    assert "it takes both kinds to compare" in cli("insights").out
