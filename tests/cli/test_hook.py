"""The commands that put the hook into an agent's settings and take it out."""

import json

import pytest

from tests.support import files_in, write

OTHERS = {"model": "é", "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "other"}]}]}}
pytestmark = pytest.mark.parametrize(
    ("agent", "file"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)


def test_uninstalling_leaves_the_settings_as_they_were(cli, admitted, tmp_path, agent, file):
    path = write(tmp_path / "user", {file: json.dumps(OTHERS)}) / file
    for _ in range(2):
        cli("hook", "install", "--agent", agent)
    settings = json.loads(path.read_text())
    assert len(settings["hooks"]["UserPromptSubmit"]) == 2
    allowed = settings.get("permissions", {}).get("allow")
    assert allowed == ([f"Read(/{tmp_path}/home/approved/**)"] if agent == "claude-code" else None)
    cli("hook", "uninstall", "--agent", agent)
    assert json.loads(path.read_text()) == OTHERS


def test_settings_that_cannot_be_read_are_left_alone(cli, tmp_path, agent, file):
    path = write(tmp_path / "user", {file: "{ // mine"}) / file
    assert "not changed" in cli.fails("hook", "install", "--agent", agent)
    assert files_in(path.parent) == {path.name: b"{ // mine"}
