"""The band's router as a program, and the typeahead in a real terminal."""

import json
import subprocess
import sys
from pathlib import Path

import httpx

from skilldesk.home import Home
from skilldesk.laptop.hook.launching import stop_router
from tests.fakes.models import message
from tests.programs import SKILLDESK, hook
from tests.support import REQUESTS, eventually, is_listening, write


def test_the_local_router_serves_the_hook_until_its_settings_change(cli, admitted, home, setting):
    write(home, {"skilldesk.toml": "[typeahead]\nrows = 0"})
    assert "typeahead.rows" in cli.fails("local-router")
    write(home, {"skilldesk.toml": ""})
    try:
        router = cli.json("local-router")
        assert cli.json("local-router") == router
        assert (home / "router.json").stat().st_mode & 0o077 == 0
        with httpx.Client(base_url=f"http://127.0.0.1:{router['port']}") as http:
            draft = {"prompt": REQUESTS["slides"], "place": {}}
            assert http.post("/typeahead", json=draft).status_code == 401
            http.headers["Authorization"] = f"Bearer {router['token']}"
            assert [http.post("/typeahead", content=body).status_code for body in (b"[", b"[]", b"{}")] == [400] * 3
            assert http.post("/typeahead", json=draft).json()["view"]["rows"][0]["name"] == "slides"
            local = http.post("/decide", json=draft | {"transcript": "", "small_model": True}).json()
            chosen = {"decided": local["decided"], "chosen": local["ballot"]["labels"][-1]}
            assert local["decided"]["picks"] == ["slides"]
            assert http.post("/decide", json=draft | chosen).json()["decided"]["picks"] == []
        event = json.dumps({"prompt": REQUESTS["slides"]})
        command = [sys.executable, "-X", "importtime", "-m", "skilldesk", "hook"]
        ran = subprocess.run(command, input=event, text=True, capture_output=True)
        assert "slides" in ran.stdout and "hook.replies" not in ran.stderr
        assert len((home / "picks.jsonl").read_text().splitlines()) == 1
        # It does not answer for a hook with other settings.
        setting(router_never=["slides"])
        assert hook(REQUESTS["slides"]) == ""
        write(home, {"skilldesk.toml": "[typeahead]\nrows = 1"})
        eventually(lambda: not is_listening(router["port"]))
    finally:
        stop_router(Home(home))


def start(terminal):
    terminal.run(f"{SKILLDESK} typeahead > draft; mv draft sent", Path.cwd())
    terminal.shows("Ctrl-C")


def send(terminal):
    terminal.type("Enter")
    eventually(Path("sent").exists)
    return Path("sent").read_text()


def test_enter_prints_the_note_of_the_decision_that_a_pause_brought(admitted, terminal):
    start(terminal)
    terminal.type(REQUESTS["slides"])
    assert "▶ skill █████ slides  build, powerpoint" in terminal.shows("decided by")
    terminal.type("Tab")
    terminal.shows("Use when asked for a presentation")
    assert send(terminal).startswith(f"{REQUESTS['slides']}\n\n<skill_relevance>")


def test_a_late_answer_to_an_older_draft_is_dropped(admitted, terminal, claude, setting):
    setting(router_decider="claude", router_decider_seconds=30, typeahead_language="es")
    answer = {"intent": "", "ranking": [{"name": "slides", "reason": "r"}], "outcome": "run", "confidence": 1}
    claude.usual = lambda body: message(answer)
    claude.delay = 1
    start(terminal)
    terminal.type(REQUESTS["slides"])
    eventually(lambda: claude.requests)
    terminal.type("C-a", "#")
    terminal.shows("No se buscan")
    eventually(lambda: not claude.at_once)
    assert "▶" not in terminal.shows("No se buscan")
    assert send(terminal) == f"#{REQUESTS['slides']}\n"
