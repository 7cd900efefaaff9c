"""Decisions on the command line, through to routing, exports and laptops."""

import json

import pytest

import skilldesk
from tests.registry.test_examples import EVALUATIONS
from tests.stress import race
from tests.support import REQUESTS, files_in, write


def test_admitting_and_revoking_change_routing_before_they_return(either_database, cli, queued):
    assert cli.json("route", REQUESTS["slides"])["outcome"] == "none"
    cli.admit("slides")
    assert skilldesk.route(REQUESTS["slides"])["picks"] == ["slides"]
    cli("revoke", "slides", "--yes", "--reason", "Unsafe")
    assert skilldesk.route(REQUESTS["slides"])["candidates"] == []
    cli("crawl", queued)
    assert [row["name"] for row in cli.candidates("revoked")] == ["slides"]
    assert [(row["action"], row["reason"]) for row in cli.json("log")] == [("admit", ""), ("revoke", "Unsafe")]


def test_a_revoked_skill_can_be_reopened_and_edited(cli, admitted):
    cli("revoke", "slides", "--yes")
    cli("reopen", cli.candidates("revoked")[0]["id"])
    cli.admit("slides")
    cli("edit", "slides", "--as", "decks", "--cost-class", "heavy", "--yes")
    assert cli.json("route", "/decks")["picks"] == ["decks"] and "slides" not in cli.names()


def test_eight_processes_make_exactly_one_decision_each(either_database, tmp_path):
    assert race.run(tmp_path, candidates=20) == {
        "candidates": 20,
        "decisions": 20,
        "acknowledged": 20,
        "conflicts": 140,
    }


@pytest.mark.parametrize("edits", [(), ("--description", "Makes decks for the team.")])
def test_revoked_bytes_stay_revoked_by_every_way_in(cli, queued, tmp_path, edits):
    number = cli.admit("slides", *edits)["candidate_id"]
    cli("export", "out")
    cli("sync", "out", "--agent", "claude-code")
    cli("export", "out", "--forget")
    cli("revoke", "slides", "--yes")
    report = cli.json("import", "--installed", "--yes")
    assert report["imported"] == 0 and f"was revoked; `skilldesk reopen {number}`" in report["skipped"][0]["reason"]
    cli("crawl", tmp_path / "out/skills")
    assert "was revoked" in cli.fails("admit", cli.waiting("slides")["id"], "--yes")
    assert cli.names() == []
    cli("reopen", number)
    assert cli.json("import", "--installed", "--yes")["imported"] == 1


def test_cases_follow_a_rename_and_its_undo(cli, admitted, tmp_path):
    cli("cases", "add", write(tmp_path, {"cases.csv": f"task,expect\n{REQUESTS['slides']},slides"}) / "cases.csv")
    assert "broke" not in cli("edit", "slides", "--as", "decks", "--yes").err
    assert cli.json("cases")[0]["expect"] == ["decks"]
    cli("undo", "--yes")
    assert cli.json("cases")[0]["expect"] == ["slides"]


def examples(cli):
    return {row["name"]: row["examples"] for row in cli.json("list")}


def test_the_judges_and_the_publishers_are_shown_and_taken_at_the_first_admission_only(cli, source, claude):
    cli("crawl", write(source, {"skills/slides/evals/triggers.json": json.dumps(EVALUATIONS)}))
    cli("judge")
    offered = ["do the job for me", "whip up something for the board meeting"]
    assert f"Example request for slides: {offered[1]}" in cli("admit", "slides", "--yes").err
    cli("admit", "mastodon", "--example", "", "--yes")
    assert examples(cli) == {"slides": offered, "mastodon": []}
    assert cli.json("route", offered[1])["picks"] == ["slides"]


def test_a_saved_case_is_exported_only_if_it_is_picked(cli, queued, tmp_path):
    write(tmp_path, {"cases.jsonl": json.dumps({"task": "deck for the secret merger", "expect": ["slides"]})})
    cli("cases", "add", "cases.jsonl")
    cli("admit", "slides", "--example", "a deck, please", "--yes")
    cli("export", "export")
    assert not any(b"merger" in data for data in files_in(tmp_path / "export").values())
    assert "no case 7" in cli.fails("edit", "slides", "--example-case", 7, "--yes")
    cli("edit", "slides", "--example-case", 1, "--yes")
    assert examples(cli) == {"slides": ["a deck, please", "deck for the secret merger"]}
