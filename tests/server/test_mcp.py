"""The MCP server, in this process."""

import asyncio

from mcp import Client
from mcp.extensions.skills.client import SkillsClient

from skilldesk.server.mcp import mcp_server
from tests.support import REQUESTS, skill


def with_client(target, use):
    async def connect():
        async with Client(target) as client:
            return await use(client)

    return asyncio.run(connect())


async def read_what_is_found(client):
    found = await client.call_tool("find_skill", {"task": REQUESTS["slides"]})
    read = await client.call_tool("read_skill", {"name": found.structured_content["picks"][0]})
    return read.structured_content["text"]


def test_only_an_admitted_skills_own_files_can_be_read(follower):
    async def use(client):
        assert await read_what_is_found(client) == skill("slides")
        assert not (await client.call_tool("read_skill", {"name": "odd"})).is_error
        for arguments in ({"name": "mastodon"}, {"name": "slides", "path": "../odd/SKILL.md"}):
            assert (await client.call_tool("read_skill", arguments)).is_error

    with_client(mcp_server(follower), use)


def test_a_conforming_skill_is_listed_until_it_is_revoked(cli, follower):
    async def use(client):
        extension = SkillsClient(client)
        (listed,) = (await extension.list_skills()).skills
        assert (await extension.read_file(listed, "skill://slides/SKILL.md")).text == skill("slides")
        cli("revoke", "slides", "--yes")
        assert (await client.call_tool("read_skill", {"name": "slides"})).is_error
        assert (await extension.list_skills()).skills == []

    with_client(mcp_server(follower), use)
