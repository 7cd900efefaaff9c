import csv
import io
import json
import os
import pwd
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import text

from skilldesk.fleet import check_ins
from skilldesk.fleet.check_ins import Sender, take_check_in
from skilldesk.fleet.people import issue_token, remove_person
from skilldesk.protocol.check_in import CheckIn
from skilldesk.registry import decide
from skilldesk.registry.people import Person
from skilldesk.store import chain
from skilldesk.store.desk import open_desk
from tests.curator import ALARMING, write_format
from tests.e2e.app.headless import HeadlessPage
from tests.support import skill, write

ACCOUNT = pwd.getpwuid(os.getuid()).pw_name


@pytest.fixture
def say(cli, admitted, desk, monkeypatch):
    """Checks a folder in at a given time, as holding what the register has now."""

    def check_in(owner, moment, *names, machine="a", folder=""):
        at = datetime.fromisoformat(moment).replace(tzinfo=UTC)
        monkeypatch.setattr(check_ins, "now", lambda: at)
        held = {row["name"]: row["digest"][:16] for row in cli.json("list") if row["name"] in names}
        ids = {"folder": (folder or machine) * 32, "machine": machine * 32}
        said = CheckIn(**ids, serial=int(at.timestamp()), label=f"{machine} (codex)", sequence=1, held=held)
        take_check_in(desk.db, said, 10, Sender(owner))

    return check_in


def holders(cli, *options):
    return [(row["laptop"], row["person"], row["digest"]) for row in cli.json("audit", *options)["holdings"]]


def test_it_says_who_held_which_version_on_a_day(cli, say, admitted, setting):
    first = cli.json("audit", "slides")["decisions"][0]["digest"][:16]
    say("ana@example.com", "2026-03-02T09:00", "slides", "mastodon")
    say("ana@example.com", "2026-03-02T09:01", "slides", folder="c")
    say("bo@example.com", "2026-03-04T23:30", "slides", machine="b")
    cli("crawl", write(admitted, {"skills/slides/SKILL.md": skill("slides", "Newer.")}))
    second = cli.admit("slides", "--as", "decks")["served_digest"][:16]
    say("ana@example.com", "2026-03-05T09:00", "decks")
    say("ana@example.com", "2026-03-07T09:00", folder="c")
    ana, bo = ("a", "ana@example.com"), ("b", "bo@example.com")
    setting(daily_zone="UTC")
    assert holders(cli, "decks", "--on", "2026-03-01") == []
    assert holders(cli, "Decks", "--on", "2026/3/4") == [(*ana, first), (*bo, first)]
    assert holders(cli, "slides", "--on", "2026-03-06") == [(*ana, second), (*ana, first), (*bo, first)]
    assert holders(cli, "--person", "Ana@example.com", "--since", "2026-03-08") == [(*ana, second)]
    setting(daily_zone="Europe/Berlin")
    assert holders(cli, "decks", "--until", "2026-03-04") == [(*ana, first)]
    assert "has not come yet" in cli.fails("audit", "--on", "2999-01-01")
    assert "YYYY-MM-DD" in cli("audit", "--on", "3/4/26", code=2).err


def test_what_a_laptop_held_before_it_had_a_token_is_not_put_down_to_its_owner(cli, say):
    say("", "2026-03-02T09:00", "slides")
    say("ana@example.com", "2026-03-05T09:00", "slides")
    rows = [(row["person"], row["since"][:10], row["until"]) for row in cli.json("audit", "slides")["holdings"]]
    assert rows == [("", "2026-03-02", "2026-03-05T09:00:00Z"), ("ana@example.com", "2026-03-05", None)]


def test_it_finds_a_name_in_any_alphabet_and_case(curator, cli):
    curator.crawl({"overview/SKILL.md": skill("Überblick")})
    decide.reject(curator.desk, Person("Émile"), curator.seen("Überblick"), "Too long")
    assert len(cli.json("audit", "überblick", "--person", "émile")["decisions"]) == 1


def test_a_persons_audit_has_the_tokens_that_they_ended(cli, desk):
    issue_token(desk, Person("ana"), "zed@example.com")
    remove_person(desk, Person("bo"), "zed@example.com")
    assert [row["person"] for row in cli.json("audit", "--person", "bo")["tokens"]] == ["zed@example.com"]


def test_a_laptop_has_the_id_by_which_the_fleet_knows_it(cli, say):
    say("", "2026-03-02T09:00", "slides")
    (laptop,) = cli.json("fleet")
    assert [row["laptop_id"] for row in cli.json("audit", "slides")["holdings"]] == [laptop["id"]]


def test_a_decision_has_the_real_account_and_what_was_shown(cli, source, setting):
    setting(USER="someone", LOGNAME="someone")
    cli("crawl", write(source, {"skills/slides/SKILL.md": skill("slides", ALARMING)}))
    cli.admit("slides", "--reason", "Checked")
    (row,) = cli.json("audit", "slides")["decisions"]
    assert (row["person"], row["known_by"], row["source"]) == (ACCOUNT, "local account", str(source))
    assert any("example.invalid" in finding for finding in row["findings"])
    assert "example.invalid" in cli("audit", "slides").out
    assert "Nothing is recorded" in cli.fails("audit", "--person", "someone")


@pytest.mark.parametrize("reason", ["=cmd|' /C calc'!A0", "+1", "-1", "@SUM(A1)", 'a "quote",\nand a line'])
def test_others_text_stays_text_in_csv(cli, admitted, reason):
    cli("revoke", "slides", "--reason", reason, "--yes")
    *_, last = csv.DictReader(io.StringIO(cli("audit", "slides", "--csv").out, newline=""))
    assert last["reason"] == (reason if reason[0] == "a" else f"'{reason}")


def test_earlier_decisions_are_unverified_and_are_chained(cli, home):
    write_format(home, "0010")
    assert {row["known_by"] for row in cli.json("audit")["decisions"]} == {"unverified"}
    cli("revoke", cli.names()[0], "--yes")
    assert history(cli) == ["ok"]


def test_what_a_laptop_held_in_the_last_release_is_known_from_its_last_check_in(cli, home):
    write_format(home, "0010")
    with closing(sqlite3.connect(home / "skilldesk.db")) as database, database:
        held = json.dumps(dict(database.execute("SELECT name, substr(digest, 1, 16) FROM entry LIMIT 1")))
        for agent in ("codex", "cursor"):
            row = (agent, f"ana@x1 ({agent})", held)
            database.execute(
                "INSERT INTO laptop VALUES (?, 'm', 1, ?, '2026-03-02 09:00:00', 1, 0, '[]', ?, '{}')", row
            )
    assert [(row["label"], row["agents"]) for row in cli.json("fleet")] == [("ana@x1", ["codex", "cursor"])]
    assert holders(cli, "--on", "2026-03-03") == [("ana@x1", "", *json.loads(held).values())]
    assert holders(cli, "--on", "2026-03-01") == []


def test_it_says_who_issued_and_ended_each_token_and_what_a_leaver_issued(cli, admitted, desk):
    desk.settings.signin.reviewers = ["example.com"]
    for address in ("ana@example.com", "ghost@example.com"):
        issue_token(desk, Person("Ana@example.com", signed_in=True, verified=True), address)
    assert "issued tokens to ghost@example.com" in cli("people", "remove", "ana@example.com", "--yes").err
    cli("people", "add", "ana@example.com")
    tokens = cli.json("audit", "--person", "ana@example.com")["tokens"]
    assert [(row["person"], row["issued_by"], row["ended_by"]) for row in tokens] == [
        ("ana@example.com", "Ana@example.com", ACCOUNT),
        ("ghost@example.com", "Ana@example.com", ""),
        ("ana@example.com", ACCOUNT, ""),
    ]
    assert cli.json("audit", "--until", "2020-01-01")["tokens"] == []
    assert "ghost@example.com" in cli("audit").out and "ghost@example.com" in cli("audit", "--csv").out


def history(cli):
    return [row["status"] for row in cli.json("doctor", code=None) if row["name"] == "history"]


def tamper(statement, *, relinks):
    desk = open_desk()
    unlocking = [f"DROP TRIGGER decision_no_{change}" for change in ("update", "delete")]
    with desk.db.write() as session:
        connection = session.connection()
        for line in ["ALTER TABLE decision DISABLE TRIGGER USER"] if desk.db.is_postgres else unlocking:
            connection.execute(text(line))
        connection.execute(text(statement))
        if relinks:
            connection.execute(text("DELETE FROM decisionlink"))
            chain.extend(connection, 0)


@pytest.mark.parametrize("relinks", [False, True])
@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE decision SET known_by = 'signed in' WHERE sequence = 2",
        "UPDATE decision SET reason = 'Another' WHERE sequence = 1",
        "DELETE FROM decision WHERE sequence = 3",
    ],
)
def test_a_rewritten_history_shows_and_goes_on_showing(either_database, cli, queued, statement, relinks):
    cli("admit", "slides", "mastodon", "--yes")
    cli("snooze", "pdf-forms")
    assert history(cli) == ["ok"]
    tamper(statement, relinks=relinks)
    assert "failed" in history(cli)
    assert relinks or "by hand" in cli("audit").err
    cli("revoke", "slides", "--yes")
    assert "failed" in history(cli)


def test_the_signed_export_and_a_laptop_show_a_chain_that_was_made_again(cli, admitted, home):
    cli("export", "out")
    cli("sync", "out", "--to", "mine")
    tamper("UPDATE decision SET reason = 'Another' WHERE sequence = 1", relinks=True)
    (home / "anchor.json").unlink()
    assert history(cli) == ["failed"]
    cli("revoke", "slides", "--yes")
    assert "rewritten" in cli.fails("sync", "--to", "mine")
    assert not Path("mine/slides").exists()


def test_a_restored_backup_has_the_same_chain(either_database, cli, admitted, setting, tmp_path):
    links = [row["link"] for row in cli.json("audit")["decisions"]]
    cli("backup", "copy.db")
    setting(home=tmp_path / "other", database_url="")
    cli("restore", "copy.db")
    assert [row["link"] for row in cli.json("audit")["decisions"]] == links
    assert history(cli) == ["ok"]


def test_a_removal_and_a_return_are_said_and_recorded_even_without_a_token(cli, admitted, setting):
    setting(signin_reviewers=["ana@example.com"])
    cli("people", "remove", "ana@example.com", "--yes")
    assert "This lets them back in" in cli("people", "add", "ana@example.com").err
    assert "back in" not in cli("people", "add", "ana@example.com").err
    (row,) = cli.json("audit", "--person", "ana@example.com")["removals"]
    assert (row["removed_by"], row["let_back_by"]) == (ACCOUNT, ACCOUNT)
    assert "Removals:" in cli("audit").out and '"removal"' in cli("audit", "--csv").out
    HeadlessPage("/audit").shows("Removal of", "ana@example.com")
