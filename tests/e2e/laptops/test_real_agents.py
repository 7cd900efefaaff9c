"""The real Claude Code and Codex on a connected laptop, talking to a model on loopback."""

import json
import shlex
from pathlib import Path

import pytest

from skilldesk.home import default_home
from skilldesk.laptop.hook.launching import stop_router
from tests import clients
from tests.conftest import tool
from tests.programs import NOWHERE, SKILLDESK
from tests.support import REQUESTS, ROOT, eventually, write

pytestmark = pytest.mark.slow
SLIDES, ITS_TEXT = REQUESTS["slides"], "Run `slides --check`"


@pytest.fixture
def user(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "user"


def picks(home):
    return [json.loads(line)["names"] for line in (home / "picks.jsonl").read_text().splitlines()]


def test_claude_code_loads_a_connected_skill_once_and_not_after_its_revocation(cli, teammate, llm, user, tmp_path):
    def ask(*arguments):
        llm.turns.clear()
        clients.claude_code(user, "-p", *arguments, model=llm.url, project=tmp_path / "project")
        return llm.turns[-1]

    cli("connect", teammate.source, "--agent", "claude-code", "--yes")
    # Both the band and the hook are installed.
    sent = ask(SLIDES)
    assert sent.count("<skill_relevance>") == 1 and ITS_TEXT in sent and picks(teammate.home) == [["slides"]]
    assert ask("--continue", f"again, {SLIDES}").count("<skill_relevance>") == 1
    teammate.curator("revoke", "slides", "--yes")
    cli("resync")
    sent = ask(SLIDES)
    assert "<skill_relevance>" not in sent and "Use when asked for a presentation" not in sent and "pdf-forms" in sent


def test_claude_code_may_read_a_skill_that_is_not_installed_and_hears_a_follow_up(cli, admitted, llm, user, tmp_path):
    def ask(*arguments):
        clients.claude_code(
            user, "-p", *arguments, "--permission-mode", "default", model=llm.url, project=tmp_path / "project"
        )
        return llm.turns[-1]

    assert "<skill_relevance>" not in ask(SLIDES)
    cli("hook", "install")
    assert ITS_TEXT in ask("--continue", "yes do that")


def test_codex_loads_a_connected_skill_once_and_not_after_its_revocation(cli, teammate, llm, user, tmp_path):
    def ask(*arguments):
        clients.codex(user, *arguments, project=tmp_path / "project")
        return llm.turns[-1]

    tool("node_modules/@openai/codex")
    write(user, {".codex/config.toml": clients.codex_settings(llm.url)})
    assert "/hooks" in cli("connect", teammate.source, "--agent", "codex", "--yes").out
    assert "<skill_relevance>" not in ask(SLIDES), "connect must leave the trust to the user"
    trusting = "--dangerously-bypass-hook-trust"
    assert ITS_TEXT in ask(trusting, SLIDES)
    assert ask(trusting, "resume", "--last", f"again, {SLIDES}").count("<skill_relevance>") == 1
    teammate.curator("revoke", "slides", "--yes")
    cli("resync")
    sent = ask(trusting, SLIDES)
    assert "<skill_relevance>" not in sent and "slides/SKILL.md" not in sent and "pdf-forms" in sent


def test_neither_agent_hears_again_of_a_skill_that_it_passed_over(cli, teammate, llm, user, tmp_path):
    tool("node_modules/@openai/codex")
    write(user, {".codex/config.toml": clients.codex_settings(llm.url)})
    cli("connect", teammate.source, "--agent", "claude-code", "--agent", "codex", "--yes")
    llm.follows_notes = False
    project = tmp_path / "project"
    for resuming in ([], ["--continue"]):
        clients.claude_code(user, "-p", *resuming, SLIDES, model=llm.url, project=project)
        assert llm.turns[-1].count("<skill_relevance>") == 1 and ITS_TEXT not in llm.turns[-1]
    for resuming in ([], ["resume", "--last"]):
        clients.codex(user, "--dangerously-bypass-hook-trust", *resuming, SLIDES, project=project)
        assert llm.turns[-1].count("<skill_relevance>") == 1 and ITS_TEXT not in llm.turns[-1]


def test_the_marketplaces_band_is_valid_typed_and_works_in_a_terminal(
    cli, admitted, llm, user, terminal, tmp_path, home
):
    tool("node_modules/typescript")
    cli("export", "out")
    band, project = tmp_path / "out/plugins/skilldesk-band", tmp_path / "project"
    clients.claude_code(user, "plugin", "validate", "--strict", band)
    write(band, {"tests/band.test.tsx": (ROOT / "tests/laptop/band.test.tsx").read_text()})
    assert " 0 fail" in clients.claude_code(user, "plugin", "test", band)

    clients.skip_claude_codes_welcome(user, project)
    write(
        user, {".claude/settings.json": json.dumps({"pluginConfigs": {band.name: {"options": {"small_model": True}}}})}
    )
    llm.small_answer = "slides"
    # The model is exempt by name, so whatever the band sent to a port would go to a proxy that refuses it.
    environment = clients.environment(user, llm.url.replace("127.0.0.1", "localhost"))
    environment |= {"HTTP_PROXY": NOWHERE, "NO_PROXY": f"localhost:{llm.url.rpartition(':')[2]}"}
    environment["PATH"] = f"{Path(SKILLDESK).parent}:{environment['PATH']}"
    try:
        terminal.run(shlex.join(map(str, [clients.claude_program(), "--plugin-dir", band])), project, environment)
        terminal.shows("❯")
        eventually((home / "router.json").exists)
        terminal.type("-l", "build")
        terminal.shows("too short to match. · 5 skills")
        terminal.type("-l", " a powerp")
        terminal.shows("slides  build, powerp")
        terminal.type("-l", "oint deck")
        assert "▶ skill █████ slides  build, powerpoint, deck" in terminal.shows("decided by Claude Code's small model")
        terminal.type("Enter")
        eventually(lambda: llm.turns)
        assert llm.turns[0].count("<skill_relevance>") == 1 and "decided by Claude Code's small model" in llm.turns[0]
    finally:
        stop_router(default_home())
    # Claude Code has written its API's types beside the plugin.
    clients.typescript(band)
