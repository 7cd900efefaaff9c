"""Example requests that are offered at an admission."""

import json

from tests.support import files_in, skill, write

EVALUATIONS = [
    {"query": "whip up something for the board meeting", "should_trigger": True},
    {"query": "resize this photo", "should_trigger": False},
]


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
    cli("crawl", write(source, {"skills/mastodon/SKILL.md": skill("mastodon", "Toot it.")}))
    cli("judge")
    cli("admit", "mastodon", "--yes")
    assert examples(cli)["mastodon"] == []


def test_a_saved_case_is_exported_only_if_it_is_picked(cli, queued, tmp_path):
    write(tmp_path, {"cases.jsonl": json.dumps({"task": "deck for the secret merger", "expect": ["slides"]})})
    cli("cases", "add", "cases.jsonl")
    cli("admit", "slides", "--example", "a deck, please", "--yes")
    cli("export", "export")
    assert not any(b"merger" in data for data in files_in(tmp_path / "export").values())
    assert "no case 7" in cli.fails("edit", "slides", "--example-case", 7, "--yes")
    cli("edit", "slides", "--example-case", 1, "--yes")
    assert examples(cli) == {"slides": ["a deck, please", "deck for the secret merger"]}
