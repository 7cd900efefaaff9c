import json
import time
from datetime import timedelta

import httpx
import pytest
from sqlmodel import update

from skilldesk.fleet.check_ins import Sender, take_check_in
from skilldesk.protocol.check_in import CheckIn, monday_of
from skilldesk.store.tables import now
from skilldesk.store.team_tables import LaptopFolder
from tests.fakes.loopback import Loopback, Reply
from tests.programs import serving
from tests.support import skill, write


@pytest.fixture
def say(cli, admitted, desk):
    """Checks a laptop in as holding what the register has now."""

    def check_in(label, *names, **others):
        held = {row["name"]: row["digest"][:16] for row in cli.json("list") if row["name"] in names}
        identity = label.encode().hex().ljust(32, "0")
        fields = {"folder": identity, "machine": identity, "label": label, "held": held, "serial": time.time_ns()}
        said = CheckIn(**fields | {"sequence": cli.json("log")[-1]["sequence"]} | others)
        assert take_check_in(desk.db, said, 10, Sender())
        return said

    return check_in


def test_a_revocation_is_followed_until_it_is_gone(either_database, cli, admitted, say, desk):
    week = monday_of(now().date())
    say("ana", "slides", picks={week: {"slides": 3, "private": 9}})
    say("bo", "slides")
    say("cy", "mastodon")
    cli("crawl", write(admitted, {"skills/slides/SKILL.md": skill("slides", "Changed.")}))
    cli.admit("slides", "--as", "decks")
    before = say("di", "decks", picks={week: {"decks": 2}})
    assert "decks is on 3 laptops, 2 with an earlier version, and was picked 5 times" in cli("fleet", "slides").out

    cli("revoke", "decks", "--yes")
    say("ana")
    say("di", held=before.held)
    spread = cli.json("fleet", "decks")
    holds = {row["label"]: (row["holds"], row["picks"]) for row in spread["laptops"]}
    assert holds == {"bo": ("revoked version", 0), "di": ("revoked version", 2), "ana": ("gone", 3)}
    said = cli("fleet", "decks").out
    assert "gone from 1 of 3; bo has not synced since" in said and "still on di after a sync" in said
    assert "never been in the register" in cli.fails("fleet", "private")

    with desk.db.write() as session:
        session.exec(update(LaptopFolder).where(LaptopFolder.label == "cy").values(seen=now() - timedelta(4)))
    statuses = [(row["label"], row["status"]) for row in cli.json("fleet")]
    assert statuses == [("cy", "quiet"), ("bo", "behind"), ("ana", "current"), ("di", "current")]
    assert [row["label"] for row in cli.json("fleet", "--forget", "cy")] == ["bo", "ana", "di"]


def test_insights_add_up_picks_by_week_and_the_tokens_of_each_collection(cli, say):
    week = monday_of(now().date())
    say("ana", "slides", picks={week: {"slides": 3}, week - timedelta(7): {"slides": 1}})
    cli("edit", "slides", "--as", "decks", "--yes")
    cli("route", "/decks")
    cli("collection", "add", "sales", "decks", "--yes")
    found = cli.json("insights")
    assert [(row["name"], row["by_week"][-3:]) for row in found["picks"]] == [("decks", [0, 1, 4])]
    assert {*found["unused"], "decks"} == set(cli.names()) and "decks" not in found["unused"]
    everything, sales = found["prompt_tokens"]
    assert (sales["collection"], sales["entries"]) == ("sales", 1) and 10 < sales["tokens"] < everything["tokens"] / 2
    assert "The collection sales (1 entry) adds about" in cli("insights").out


def test_picks_outlast_a_revocation_and_every_request_is_accounted_for(cli, admitted, home):
    pick = {"at": time.time(), "confidence": 1, "request": ""}
    logged = {"run": ["slides"], "ask": ["mastodon", "pdf-forms"], "none": []}
    lines = [
        json.dumps(pick | {"id": outcome, "outcome": outcome, "names": names}) + "\n"
        for outcome, names in logged.items()
    ]
    write(home, {"picks.jsonl": "".join(lines)})
    cli("revoke", "slides", "--yes")
    found = cli.json("insights")
    assert [(row["name"], sum(row["by_week"])) for row in found["picks"]] == [("slides", 1)]
    assert sorted(found["unused"]) == sorted(cli.names())
    assert "3 requests in the last 90 days: 1 got a pick, 1 got a question and 1 got no entry" in cli("insights").out


def test_real_folders_check_in_with_a_server_and_with_nothing_else(cli, admitted, home, tmp_path, setting):
    def on(laptop, *arguments, **settings):
        setting(home=tmp_path / laptop, **{"fleet_label": laptop, "fleet_check_in": True} | settings)
        ran = cli(*arguments)
        setting(home=home)
        return ran

    line = {"id": "1", "at": time.time(), "outcome": "run", "confidence": 1, "request": "a secret prompt"}
    write(tmp_path / "ana", {"picks.jsonl": json.dumps(line | {"names": ["slides", "private"]}) + "\n"})
    with serving() as server:
        for laptop in ("ana", "bo"):
            on(laptop, "sync", server.url, "--to", f"{laptop}-skills")
        on("bo", "sync", server.url, "--to", "spare")
        on("shy", "sync", server.url, "--to", "shy-skills", fleet_check_in=False)
        on("dry", "sync", server.url, "--to", "dry-skills", "--dry-run")
        assert [(row["label"], row["entries"]) for row in cli.json("fleet")] == [("ana", 5), ("bo", 5)]
        (tmp_path / "spare").rename("elsewhere")
        on("bo", "sync", "--to", "bo-skills")
        cli("revoke", "slides", "--yes")
        on("ana", "sync", "--to", "ana-skills")
        spread = cli.json("fleet", "slides")
        holds = [(row["label"], row["holds"], row["picks"]) for row in spread["laptops"]]
        assert holds == [("bo", "revoked version", 0), ("ana", "gone", 1)]
        on("bo", "sync", "--to", "bo-skills")
        assert [row["holds"] for row in cli.json("fleet", "slides")["laptops"]] == ["not seen", "gone"]
        cli("fleet", "--forget", "bo")
        assert "gone from 1 of 2; bo still held it when forgotten" in cli("fleet", "slides").out

        for body, status in ((b"{", 422), (b'{"folder": "../x"}', 422), (b" " * 2**21, 413)):
            sent = httpx.post(f"{server.url}/check-in", content=body, headers={"Content-Type": "application/json"})
            assert sent.status_code == status

        def relay(request):
            if request.method == "POST":
                return Reply(503, {"detail": "Busy."})
            return Reply(200, httpx.get(server.url + request.path).content, headers)

        for number, headers in enumerate(({}, {"Skilldesk-Check-In": "1"})):
            with Loopback(relay) as host:
                ran = on("ana", "sync", host.url, "--to", f"relayed-{number}")
            posted = [request.body.decode() for request in host.requests if request.method == "POST"]
            assert len(posted) == len(headers) == ran.err.count("was not told of this sync: Busy.")
        assert not any(word in posted[0] for word in ("secret", "private", "relayed", tmp_path.name))
