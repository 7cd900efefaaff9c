"""The typeahead's logic, and the command in a real terminal."""

import shutil
import subprocess
import tempfile

import pytest

from skilldesk.laptop.typeahead import suggest
from skilldesk.registry.publish import local_router
from skilldesk.settings.routing import TypeaheadSettings
from tests.conftest import needs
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


@pytest.fixture
def terminal(admitted, tmp_path):
    needs(shutil.which("tmux"), "tmux")
    with tempfile.TemporaryDirectory() as short_path:

        class Terminal:
            def tmux(self, *arguments):
                command = ["tmux", "-u", "-S", f"{short_path}/socket", *arguments]
                return subprocess.run(command, capture_output=True, text=True).stdout

            def start(self):
                self.tmux("new-session", "-d", "-x", "120", f"{SKILLDESK} typeahead > draft; mv draft sent")
                self.shows("Ctrl-C")

            def type(self, *keys):
                self.tmux("send-keys", *keys)

            def shows(self, text):
                return eventually(lambda: text in (screen := self.tmux("capture-pane", "-p")) and screen)

            def send(self):
                self.type("Enter")
                eventually((tmp_path / "sent").exists)
                return (tmp_path / "sent").read_text()

        yield Terminal()
        Terminal().tmux("kill-server")


def test_a_pause_brings_a_decision_and_enter_prints_its_note(terminal):
    terminal.start()
    terminal.type(REQUESTS["slides"])
    assert "▶ skill █████ slides  build, powerpoint" in terminal.shows("decided by")
    terminal.type("Tab")
    terminal.shows("Use when asked for a presentation")
    assert terminal.send().startswith(f"{REQUESTS['slides']}\n\n<skill_relevance>")


def test_a_late_answer_to_an_older_draft_is_dropped(terminal, claude, setting):
    setting(router_decider="claude", router_decider_seconds=30, typeahead_language="es")
    answer = {"intent": "", "ranking": [{"name": "slides", "reason": "r"}], "outcome": "run", "confidence": 1}
    claude.usual, claude.delay = lambda body: message(answer), 1
    terminal.start()
    terminal.type(REQUESTS["slides"])
    eventually(lambda: claude.requests)
    terminal.type("C-a", "#")
    terminal.shows("No se buscan")
    eventually(lambda: not claude.at_once)
    assert "▶" not in terminal.shows("No se buscan")
    assert terminal.send() == f"#{REQUESTS['slides']}\n"


def test_hidden_entries_crowd_out_no_row_and_a_stop_word_is_a_prefix(cli, tmp_path, desk):
    files = {f"agents/a{n}.md": skill(f"a{n}", description="Code review.") for n in range(14)}
    files["s/SKILL.md"] = skill("theme", description="Colours, fonts and spacing for a page, with a code sample.")
    cli("import", write(tmp_path / "s", files), "--yes")
    for draft in ("code review", "new the"):
        assert [row.name for row in suggest(local_router(desk), draft, TypeaheadSettings(subagents=False)).rows] == [
            "theme"
        ]
