"""The MCP server: tools to find and read admitted skills, and the Skills extension."""

import base64
import logging
import posixpath
import threading
from importlib import metadata
from typing import Any

from anyio import to_thread
from mcp.extensions.skills.catalog import SkillCatalog
from mcp.extensions.skills.server import Skills
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from sqlmodel import select

from skilldesk.errors import SkilldeskError
from skilldesk.registry.entries import register_version, served_files
from skilldesk.server.follower import RegisterFollower
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import main_file
from skilldesk.skills.needs.relinking import followed
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Entry

_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)


class _Catalog:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._lock = desk, threading.Lock()
        self._version: tuple[int, str] | None = None
        self._whole = SkillCatalog()
        self._conforming: dict[tuple[str, str], dict[str, bytes]] = {}

    def current(self) -> SkillCatalog:
        with self._lock, self._desk.db.read() as session:
            if (version := register_version(session)) != self._version:
                admitted = session.exec(select(Entry.slug, Entry.digest).where(Entry.kind == Kind.SKILL)).all()
                known, self._conforming = self._conforming, {}
                for slug, digest in admitted:
                    if (slug, digest) not in known:
                        files = {f"{slug}/{file.path}": file.data for file in content.load_revision(session, digest)}
                        known[slug, digest] = files if _conforms(slug, files) else {}
                    self._conforming[slug, digest] = known[slug, digest]
                self._version, self._whole = version, SkillCatalog(*self._conforming.values())
            return self._whole


def _conforms(slug: str, files: dict[str, bytes]) -> bool:
    """One skill that the SDK refuses would fail the whole catalog. The tools still serve it."""
    try:
        SkillCatalog(files)
    except ValueError as error:
        logging.getLogger("skilldesk").info("%s is left out of the Skills extension: %r", slug, str(error))
        return False
    return True


def mcp_server(follower: RegisterFollower) -> MCPServer:
    catalog = _Catalog(follower.desk)

    async def get_catalog(_: object) -> SkillCatalog:
        return await to_thread.run_sync(catalog.current)

    server = MCPServer(
        "skilldesk",
        version=metadata.version("skilldesk"),
        instructions="The team's approved skills. Call find_skill with the task, then read_skill on what it picks.",
        extensions=[Skills(get_catalog=get_catalog)],
        log_level="WARNING",
    )

    @server.tool(annotations=_READ_ONLY)
    def find_skill(task: str, context: str = "") -> dict[str, Any]:
        """Find the team's approved skill for a task.

        The outcome is "run" (read the picks, in order), "ask" (let the user choose among them) or "none".
        Pass the previous request as context when the task is a follow-up.
        """
        try:
            result = follower.router.route(task, context=context)
            router = follower.router.current()
        except SkilldeskError as error:
            raise ToolError(str(error)) from None
        entries = filter(None, map(router.entry, result.picks))
        return result.as_json() | {
            "entries": [{"name": e.name, "kind": e.kind, "description": e.description} for e in entries]
        }

    @server.tool(annotations=_READ_ONLY)
    def read_skill(name: str, path: str = "") -> dict[str, Any]:
        """Read an approved skill's instructions or, given a path from its list of files, another of its files."""
        try:
            entry, files = served_files(follower.desk.db, name)
            # A path leaves the skill only by a link that its approved text holds.
            if path.startswith("../") and any(path.encode() in file.data for file in files):
                name, path = followed(name, path)
                entry, files = served_files(follower.desk.db, name)
        except SkilldeskError as error:
            raise ToolError(str(error)) from None
        file = next((file for file in files if file.path == posixpath.normpath(path or main_file(entry.kind))), None)
        if not file:
            raise ToolError(f"{entry.name} has no such file. Call read_skill without a path for its list of files.")
        body = {} if file.is_binary else {"text": file.text}
        if file.is_binary or file.text.encode() != file.data:
            body["base64"] = base64.b64encode(file.data).decode()
        return {"name": entry.name, "path": file.path, "digest": entry.digest, "files": [f.path for f in files], **body}

    return server
