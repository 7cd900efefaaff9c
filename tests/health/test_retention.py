import lzma
from datetime import timedelta

import pytest
from sqlmodel import select, update

from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Blob, Candidate, Run, Verdict, now
from tests.support import ROOT, skill, skills, write


@pytest.fixture
def run_later(cli, setting):
    def run(days=31, **retention):
        setting(github_search=False, **{f"retention_{name}": value for name, value in retention.items()})
        with open_desk().db.write() as session:
            session.exec(update(Candidate).values(first_seen=now() - timedelta(days)))
            session.exec(update(Run).values(started=now() - timedelta(days)))
        return cli.json("run", code=None)

    return run


def stored(table):
    with open_desk().db.read() as session:
        return len(session.exec(select(table)).all())


def test_only_old_undecided_candidates_go_and_they_can_be_crawled_again(
    either_database, cli, source, setting, run_later
):
    setting(queue_shortlist=1)
    cli("crawl", write(source, skills("a", "b", "c")))
    cli.admit("slides")
    cli("reject", cli.waiting("mastodon")["id"], "--yes")
    cli("snooze", cli.waiting("pdf-forms")["id"], "--days", 90)
    cli("crawl", write(source, {"skills/slides/SKILL.md": skill("slides", "An update.")}))
    before, log = {row["id"]: row for row in cli.candidates()}, cli.json("log")
    assert run_later(29, keep_waiting=1)["let_go"] == 0
    blobs, verdicts = stored(Blob), stored(Verdict)

    assert run_later()["let_go"] == 4
    kept = cli.candidates()
    assert sorted(row["state"] for row in kept) == ["admitted", "rejected", "snoozed", "waiting", "waiting"]
    assert (stored(Blob), stored(Verdict), cli.json("log")) == (blobs - 4, verdicts - 4, log)
    gone = before.keys() - {row["id"] for row in kept}
    assert all(
        before[number]["quality"] <= kept_row["quality"]
        for number in gone
        for kept_row in kept
        if kept_row["state"] == "waiting" and kept_row["name"] != "slides"
    )
    assert f"was let go on {now():%Y-%m-%d}. `skilldesk crawl {source}`" in cli.fails("show", min(gone))
    assert cli.json("sources")[0]["let_go"] == 4
    assert run_later()["new"] == 0
    cli("doctor")

    assert cli.json("crawl", source)["new"] == 4
    assert cli.json("sources")[0]["let_go"] == 0


def test_old_runs_go(queued, run_later):
    run_later()
    run_later(91)
    assert stored(Run) == 1


def test_an_upgraded_home_loses_nothing_until_retention_is_turned_on(cli, home, run_later):
    write(home, {"skilldesk.db": lzma.decompress((ROOT / "tests/formats/0001.db.xz").read_bytes())})
    cli("crawl", write(home.parent / "more", skills(*"abcdefghijklmnopqrstuvwxyz1234")))
    before = len(cli.candidates())
    assert run_later(400, keep_waiting=0)["let_go"] == 0
    assert (len(cli.candidates()), stored(Run)) == (before, 2)
    assert "retention.enabled" in cli("doctor", code=None).out
    assert run_later(400, enabled=True)["let_go"] > 0
