"""The commands route, eval and cases."""

import json

import pytest

from skilldesk.registry.publish import local_router
from skilldesk.store.desk import open_desk
from tests.support import DESCRIPTIONS, REQUESTS, write

pytestmark = pytest.mark.usefixtures("model", "admitted")
SLIDES = REQUESTS["slides"]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_batch_gives_one_result_a_line(cli, tmp_path):
    write(tmp_path, {"batch.jsonl": lines(*({"task": task} for task in REQUESTS.values()))})
    printed = cli("route", "--batch", "batch.jsonl").out.splitlines()
    assert [json.loads(line)["picks"] for line in printed] == [[name] for name in REQUESTS]


def test_the_request_before_can_be_given(cli):
    assert cli.json("route", "do it again", "--context", SLIDES)["picks"] == ["slides"]


def test_it_uses_keywords_until_the_model_arrives(cli, setting, model):
    setting(router_model="nobody/no-such-model")
    ran = cli("route", SLIDES)
    assert "run slides" in ran.out and "keywords alone" in ran.out and "cannot be fetched" in ran.err
    setting(router_model=model)
    assert cli.json("route", SLIDES)["decided_by"] == "local index"


def test_what_a_roster_says_of_an_entry_reaches_the_router(cli, tmp_path):
    row = {"name": "deck", "description": DESCRIPTIONS["slides"], "disable-model-invocation": True}
    rich = {"name": "board", "description": "Reports.", "cost_class": "heavy", "intents": ["data"], "examples": ["x y"]}
    cli("import", write(tmp_path, {"roster.jsonl": lines(row, rich)}) / "roster.jsonl", "--yes")
    entries = {entry.name: entry for entry in local_router(open_desk()).entries()}
    assert entries["deck"].user_only
    assert [getattr(entries["board"], name) for name in ("cost_class", "intents", "examples")] == [
        "heavy",
        ["data"],
        ["x y"],
    ]


def test_an_unknown_intent_is_refused(cli):
    assert "not an intent" in cli.fails("edit", "slides", "--intent", "juggling", "--yes")


def test_eval_reports_figures_for_a_file_of_cases(cli, tmp_path):
    cases = lines(
        {"task": SLIDES, "expect": ["slides"]},
        {"task": REQUESTS["mastodon"], "expect": ["slides"]},
        {"task": REQUESTS["pdf-forms"], "expect": []},
    )
    write(tmp_path, {"cases.jsonl": cases})
    figures = cli.json("eval", "cases.jsonl", "--fit", "--min", "50%")
    assert [figures[name] for name in ("hit@1", "hit@5", "wrong", "missed", "needless")] == [0.5, 1, 0.5, 0, 1]
    assert figures["confused"] == [{"expected": "slides", "picked": "mastodon", "times": 1}]
    assert figures["fitted"].keys() == {"run_at", "ask_at"}
    assert "under the minimum" in cli.fails("eval", "cases.jsonl", "--min", "0.9")


def test_a_requests_text_is_logged_only_by_opt_in(cli, setting, home):
    cli("route", SLIDES)
    cli("route", "a private matter")
    assert "private" not in (home / "picks.jsonl").read_text()
    setting(router_log_requests=True)
    cli("route", "book a flight to Lima")
    found = cli.json("insights")
    assert (found["requests"], found["unmet_requests"]) == (3, [{"request": "book a flight to Lima", "times": 1}])
    assert set(found["unused"]) == DESCRIPTIONS.keys() - {"slides"}
