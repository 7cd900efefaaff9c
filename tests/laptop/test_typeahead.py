"""The typeahead's logic, and the command in a real terminal."""

from pathlib import Path

import pytest

from skilldesk.laptop.band.typeahead import suggest
from skilldesk.registry.publish import local_router
from skilldesk.settings.routing import TypeaheadSettings
from tests.fakes.models import message
from tests.programs import SKILLDESK
from tests.support import REQUESTS, eventually, skill, write


@pytest.mark.parametrize(
    ("draft", "reason"), [(" ", "empty"), ("pdf", "short"), ("/pdf forms", "command"), ("# pdf forms", "command")]
)
def test_some_drafts_get_a_reason_and_no_rows(admitted, desk, draft, reason):
    band = suggest(local_router(desk), draft, TypeaheadSettings())
    assert (band.rows, band.reason) == ([], reason)


@pytest.mark.parametrize("unfinished", ["pre", "present", "presentat", "presentation"])
def test_the_unfinished_word_is_a_prefix(admitted, desk, unfinished):
    (row,) = suggest(local_router(desk), f"make a {unfinished}", TypeaheadSettings()).rows
    assert (row.name, row.matched) == ("slides", [unfinished])


def test_subagents_and_names_can_be_left_out(cli, admitted, tmp_path, setting, request):
    cli("import", write(tmp_path / "s", {"agents/p.md": skill("presenter", description="Rehearse a deck.")}), "--yes")
    setting(router_never=["slides"])
    router = local_router(request.getfixturevalue("desk"))
    found = [suggest(router, "slide deck", TypeaheadSettings(subagents=on)).rows for on in (True, False)]
    assert [[row.name for row in rows] for rows in found] == [["presenter"], []]


def start(terminal):
    terminal.run(f"{SKILLDESK} typeahead > draft; mv draft sent", Path.cwd())
    terminal.shows("Ctrl-C")


def send(terminal):
    terminal.type("Enter")
    eventually(Path("sent").exists)
    return Path("sent").read_text()


def test_a_pause_brings_a_decision_and_enter_prints_its_note(admitted, terminal):
    start(terminal)
    terminal.type(REQUESTS["slides"])
    assert "▶ skill █████ slides  build, powerpoint" in terminal.shows("decided by")
    terminal.type("Tab")
    terminal.shows("Use when asked for a presentation")
    assert send(terminal).startswith(f"{REQUESTS['slides']}\n\n<skill_relevance>")


def test_a_late_answer_to_an_older_draft_is_dropped(admitted, terminal, claude, setting):
    setting(router_decider="claude", router_decider_seconds=30, typeahead_language="es")
    answer = {"intent": "", "ranking": [{"name": "slides", "reason": "r"}], "outcome": "run", "confidence": 1}
    claude.usual, claude.delay = lambda body: message(answer), 1
    start(terminal)
    terminal.type(REQUESTS["slides"])
    eventually(lambda: claude.requests)
    terminal.type("C-a", "#")
    terminal.shows("No se buscan")
    eventually(lambda: not claude.at_once)
    assert "▶" not in terminal.shows("No se buscan")
    assert send(terminal) == f"#{REQUESTS['slides']}\n"


def test_hidden_entries_crowd_out_no_row_and_a_stop_word_is_a_prefix(cli, tmp_path, desk):
    files = {f"agents/a{n}.md": skill(f"a{n}", description="Code review.") for n in range(14)}
    files["s/SKILL.md"] = skill("theme", description="Colours, fonts and spacing for a page, with a code sample.")
    cli("import", write(tmp_path / "s", files), "--yes")
    for draft in ("code review", "new the"):
        assert [row.name for row in suggest(local_router(desk), draft, TypeaheadSettings(subagents=False)).rows] == [
            "theme"
        ]
