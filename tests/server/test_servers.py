"""HTTP and MCP, against the real programs."""

import asyncio
import os

import httpx
import pytest
from mcp import Client, StdioServerParameters
from mcp.extensions.skills.client import SkillsClient

from tests.programs import SKILLDESK, serving
from tests.stress import load
from tests.support import REQUESTS, skill, write

pytestmark = pytest.mark.slow


@pytest.fixture
def register(cli, queued):
    """Of slides, one version admitted and one waiting; one skill that breaks the specification; one unadmitted."""
    files = {
        "skills/slides/page.html": "<script>x()</script>",
        "odd/SKILL.md": "---\nname: Odd\ndescription: a: b\n---\n",
    }
    cli("crawl", write(queued, files))
    cli.admit("slides")
    cli.admit("Odd")
    cli("crawl", write(queued, {"skills/slides/SKILL.md": skill("slides", "Unadmitted.")}))


def test_http_serves_only_what_is_admitted_and_changes_nothing(cli, register):
    with serving() as server, httpx.Client(base_url=server.url, timeout=30) as http:
        task = REQUESTS["slides"]
        assert http.post("/route", json={"task": task}).json() == cli.json("route", task)
        assert http.post("/typeahead", json={"draft": "build a sli"}).json()["rows"][0]["name"] == "slides"
        assert "slides" in http.post("/hook", json={"prompt": task}).json()["hookSpecificOutput"]["additionalContext"]
        assert ([entry["name"] for entry in http.get("/entries").json()], http.get("/health").json()["entries"]) == (
            ["odd", "slides"],
            2,
        )
        assert {"/route", "/typeahead", "/hook", "/entries", "/health"} <= http.get("/openapi.json").json()[
            "paths"
        ].keys()
        places = ("/entries/slides/", "/skills/slides/")
        for place in places:
            assert http.get(f"{place}SKILL.md").text == skill("slides")
            assert "sandbox" in http.get(f"{place}page.html").headers["content-security-policy"]
            for path in (
                f"{place}..%2f..%2f..%2fskilldesk.db",
                f"{place}%00",
                place.replace("slides", "mastodon") + "SKILL.md",
            ):
                assert http.get(path).status_code == 404
        assert [http.request(method, "/entries").status_code for method in ("POST", "PUT", "DELETE")] == [405] * 3

        assert http.post("/route", json={"wrong": 1}).status_code == 422
        assert http.post("/route", content=b" " * 2**20 + b"{}").status_code == 413
        for headers in ({"Host": "rebound.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}):
            assert [http.post(path, json={}, headers=headers).status_code for path in ("/route", "/mcp")] == [403] * 2

        cli("revoke", "slides", "--yes")
        assert [http.get(f"{place}SKILL.md").status_code for place in places] == [404] * 2
        assert http.post("/route", json={"task": task}).json()["picks"] == []


def test_a_token_guards_every_route_and_sync_sends_it(cli, register, setting, tmp_path):
    assert "SKILLDESK_TOKEN" in cli.fails("serve", "--host", "0.0.0.0")
    with serving({"SKILLDESK_TOKEN": "secret"}) as server:
        for path in ("/health", "/register.json", "/mcp", "/openapi.json"):
            assert httpx.get(server.url + path, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert "SKILLDESK_TOKEN" in cli.fails("sync", server.url, "--to", "laptop")
        assert "Cannot listen" in cli.fails("serve", "--port", server.url.rpartition(":")[2])
        setting(SKILLDESK_TOKEN="secret")
        assert cli.json("sync", server.url, "--to", "laptop")["installed"] == ["odd", "slides"]


def test_clients_see_no_error_and_no_revoked_entry_while_the_register_changes(admitted):
    result = load.run("slides", REQUESTS["slides"], clients=4, seconds=3)
    assert (result["errors"], result["revoked_served"]) == (0, 0)
    assert result["while_revoked"] > 0 and result["served"] > 0


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_an_mcp_client_finds_and_reads_a_skill(cli, register, transport):
    async def use(target):
        async with Client(target) as client:
            found = await client.call_tool("find_skill", {"task": REQUESTS["slides"]})
            read = await client.call_tool("read_skill", {"name": found.structured_content["picks"][0]})
            assert read.structured_content["text"] == skill("slides")
            assert not (await client.call_tool("read_skill", {"name": "odd"})).is_error
            for arguments in ({"name": "mastodon"}, {"name": "slides", "path": "../odd/SKILL.md"}):
                assert (await client.call_tool("read_skill", arguments)).is_error

            extension = SkillsClient(client)
            (listed,) = (await extension.list_skills()).skills
            assert (await extension.read_file(listed, "skill://slides/SKILL.md")).text == skill("slides")
            cli("revoke", "slides", "--yes")
            assert (await client.call_tool("read_skill", {"name": "slides"})).is_error
            assert (await extension.list_skills()).skills == []

    if transport == "stdio":
        asyncio.run(use(StdioServerParameters(command=SKILLDESK, args=["mcp"], env=dict(os.environ))))
    else:
        with serving() as server:
            asyncio.run(use(f"{server.url}/mcp"))


def test_a_slug_outranks_a_name(cli, tmp_path):
    write(tmp_path, {"r.csv": "name,description\nSearch,First.\nsearch,Second."})
    cli("import", "r.csv", "--yes")
    with serving() as server, httpx.Client(base_url=server.url, timeout=30) as http:
        assert "First." in (approved := http.get("/skills/search/SKILL.md").text)
        assert http.get("/entries/search/SKILL.md").text == approved
