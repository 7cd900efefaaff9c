"""The hook as an agent runs it: a fresh process for each prompt."""

import json
import os
import shutil
import subprocess
import sys
import threading

import skilldesk
from tests.conftest import needs
from tests.fakes.loopback import Loopback, Reply
from tests.programs import SKILLDESK, hook
from tests.support import REQUESTS, files_in, write

SLIDES = REQUESTS["slides"]


def test_the_installed_line_is_not_misled_by_the_projects_own_folders(cli, admitted, tmp_path):
    cli("hook", "install")
    (group,) = json.loads((tmp_path / "user/.claude/settings.json").read_text())["hooks"]["UserPromptSubmit"]
    write(tmp_path, {"skilldesk/__init__.py": "raise SystemExit(2)"})
    assert "slides" in hook(SLIDES, command=["sh", "-c", group["hooks"][0]["command"]])


def test_it_starts_without_any_heavy_library():
    script = "import sys, skilldesk.laptop.hook.run, skilldesk.laptop.hook.replies; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert not {"numpy", "pydantic", "tantivy", "typer", "httpx", "sqlite3", "http.client"}.intersection(loaded)


def test_a_refusal_needs_nothing_that_is_slow_to_import():
    script = "import sys, skilldesk.laptop.hook.load, skilldesk.laptop.hook.refusal; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert not {"dataclasses", "hashlib", "subprocess", "pydantic"}.intersection(loaded)


def test_no_failure_blocks_a_prompt(admitted, home):
    assert hook(SLIDES, "--nonsense") == hook(SLIDES, "--home", "missing") == ""
    assert hook(SLIDES, event="not JSON") == hook(SLIDES, event='{"prompt": 5}') == hook(SLIDES, event="") == ""
    next(home.glob("index/builds/*/contents.json")).write_text("{")
    assert hook(SLIDES) == ""
    (home / "skilldesk.toml").write_text("[[[")
    assert hook(SLIDES) == ""


def test_input_that_never_ends_does_not_hold_the_hook():
    with subprocess.Popen([SKILLDESK, "hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (process.wait(30), process.stdout.read()) == (0, b"")


def test_a_team_server_can_neither_hang_nor_block_it(setting):
    released = threading.Event()
    with Loopback(lambda request: released.wait() and Reply(200, {"decision": "block"})) as server:
        setting(router_server_url=server.url)
        assert hook("a request", patience=2) == ""
        released.set()
        assert hook("a request") == ""
        assert len(server.requests) == 2


def test_a_slow_decider_leaves_the_local_note(model, admitted, claude, setting):
    # Claude outlasts the test, so only the hook's own deadline can end the wait.
    claude.delay = 3600
    setting(router_decider="claude", router_decider_seconds=3600)
    assert "decided by local" in hook(SLIDES, patience=3)


def test_a_read_only_home_routes_without_logging(admitted, home):
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    # Root may write anywhere, unless it gives that up.
    as_anyone = [needs(shutil.which("setpriv"), "setpriv"), "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    before = files_in(home)
    try:
        routed = subprocess.run([*as_anyone, SKILLDESK, "route", SLIDES, "--json"], capture_output=True)
        assert (json.loads(routed.stdout)["picks"], routed.stderr) == (["slides"], b"")
        assert "slides" in hook(SLIDES, command=[*as_anyone, SKILLDESK, "hook"])
        assert files_in(home) == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)


def test_route_on_a_connected_laptop_answers_as_the_hook_does(cli, teammate, tmp_path):
    (tmp_path / "user/.claude").mkdir()
    cli("connect", teammate.source, "--collection", "office", "--yes")
    assert '"slides"' in hook(SLIDES)
    assert cli.json("route", SLIDES, "--collection", "office")["picks"] == ["slides"]
    assert skilldesk.route(SLIDES)["picks"] == ["slides"]
    assert cli.json("route", REQUESTS["mastodon"])["picks"] == []
