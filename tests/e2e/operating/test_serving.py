"""HTTP and MCP, against the real programs."""

import os

from mcp import StdioServerParameters

from tests.programs import SKILLDESK, hook, serving
from tests.server.test_mcp import read_what_is_found, with_client
from tests.stress import load
from tests.support import DESCRIPTIONS, REQUESTS, skill, write

SLIDES = REQUESTS["slides"]


def test_a_server_with_a_token_serves_those_who_have_it(cli, admitted, home, setting, tmp_path):
    assert "SKILLDESK_TOKEN" in cli.fails("serve", "--host", "0.0.0.0")
    with serving({"SKILLDESK_TOKEN": "secret", "SKILLDESK_SERVER_URL": "https://skills.example.com"}) as server:
        assert "SKILLDESK_TOKEN" in cli.fails("sync", server.url, "--to", "synced")
        assert "Cannot listen" in cli.fails("serve", "--port", server.url.rpartition(":")[2])
        setting(SKILLDESK_TOKEN="secret")
        assert cli.json("sync", server.url, "--to", "synced")["installed"] == sorted(DESCRIPTIONS)
        address = "https://skills.example.com/entries/slides/SKILL.md"
        assert address in hook(SLIDES)
        laptop = write(tmp_path / "laptop", {"skilldesk.toml": f'[router]\nserver_url = "{server.url}"'})
        assert address in hook(SLIDES, "--home", laptop)
    # The hook outlives a server that was killed.
    assert (home / "server.json").exists()
    assert str(home) in hook(SLIDES)


def test_a_teams_server_is_asked_within_the_laptops_collections(cli, teammate, home, setting):
    cli("sync", teammate.source, "--agent", "claude-code", "--collection", "office")
    with serving({"SKILLDESK_HOME": str(home)}) as server:
        setting(router_server_url=server.url)
        assert 'Skill tool, as "slides"' in hook(SLIDES)
        assert hook(REQUESTS["mastodon"]) == ""
        assert len((home / "picks.jsonl").read_text().splitlines()) == 2
        assert not (teammate.home / "picks.jsonl").exists()
        assert with_client(f"{server.url}/mcp", read_what_is_found) == skill("slides")


def test_mcp_is_served_on_stdio(admitted):
    program = StdioServerParameters(command=SKILLDESK, args=["mcp"], env=dict(os.environ))
    assert with_client(program, read_what_is_found) == skill("slides")


def test_clients_never_see_an_error_or_a_revoked_entry_while_the_register_changes(admitted):
    result = load.run("slides", SLIDES, clients=4, seconds=1)
    assert (result["errors"], result["revoked_served"]) == (0, 0)
    assert result["while_revoked"] > 0 and result["served"] > 0
