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
from sqlmodel import Session, select

from skilldesk.errors import SkilldeskError
from skilldesk.registry.entries import register_version, served_files
from skilldesk.server.follower import RegisterFollower
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.needs.relinking import target_of
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Entry

_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)


class _CurrentCatalog:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._lock = threading.Lock()
        self._version: tuple[int, str] | None = None
        self._catalog = SkillCatalog()
        # By slug and digest.
        self._files: dict[tuple[str, str], dict[str, bytes]] = {}

    def get(self) -> SkillCatalog:
        with self._lock, self._desk.db.read() as session:
            version = register_version(session)
            if version != self._version:
                admitted = session.exec(select(Entry.slug, Entry.digest).where(Entry.kind == Kind.SKILL)).all()
                self._files = {
                    key: self._files[key] if key in self._files else _conforming_files(session, *key)
                    for key in admitted
                }
                self._catalog = SkillCatalog(*self._files.values())
                self._version = version
            return self._catalog


def _conforming_files(session: Session, slug: str, digest: str) -> dict[str, bytes]:
    """A skill that the SDK refuses would fail the whole catalog, so it has no files there. The tools still serve it."""
    files = {f"{slug}/{file.path}": file.data for file in content.load_revision(session, digest)}
    try:
        SkillCatalog(files)
    except ValueError as error:
        logging.getLogger("skilldesk").info("%s is left out of the Skills extension: %r", slug, str(error))
        return {}
    return files


def mcp_server(follower: RegisterFollower) -> MCPServer:
    catalog = _CurrentCatalog(follower.desk)
    server = MCPServer(
        "skilldesk",
        version=metadata.version("skilldesk"),
        instructions="The team's approved skills. Call find_skill with the task, then read_skill on what it picks.",
        extensions=[Skills(get_catalog=lambda _: to_thread.run_sync(catalog.get))],
        log_level="WARNING",
    )

    @server.tool(annotations=_READ_ONLY)
    def find_skill(task: str, context: str = "") -> dict[str, Any]:
        """Find the team's approved skill for a task.

        The outcome is "run" (read the picks, in order), "ask" (choose the one that fits) or "none".
        Pass the previous request as context when the task is a follow-up.
        """
        try:
            answer = follower.answer(follower.responder(), task, context)
        except SkilldeskError as error:
            raise ToolError(str(error)) from None
        entries = [
            {"name": entry.name, "kind": entry.kind, "description": entry.description} for entry in answer.entries
        ]
        return answer.result.as_json() | {"entries": entries}

    @server.tool(annotations=_READ_ONLY)
    def read_skill(name: str, path: str = "") -> dict[str, Any]:
        """Read an approved skill's instructions or, given a path from its list of files, another of its files."""
        try:
            entry, files = served_files(follower.desk.db, name)
            # A path leaves the skill only by a link that its approved text holds.
            if path.startswith("../") and any(path.encode() in file.data for file in files):
                name, path = target_of(name, path)
                entry, files = served_files(follower.desk.db, name)
        except SkilldeskError as error:
            raise ToolError(str(error)) from None
        by_path = {file.path: file for file in files}
        file = by_path.get(posixpath.normpath(path or main_file(entry.kind)))
        if not file:
            raise ToolError(f"{entry.name} has no such file. Call read_skill without a path for its list of files.")
        reply = {"name": entry.name, "path": file.path, "digest": entry.digest, "files": list(by_path)}
        if not file.is_binary:
            reply["text"] = file.text
        if file.is_binary or file.text.encode() != file.data:
            reply["base64"] = base64.b64encode(file.data).decode()
        return reply

    return server
