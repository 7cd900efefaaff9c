"""The export, served from the database, so that it is never behind the register."""

import mimetypes
import threading

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request, Response

from skilldesk.export.contents import Selection
from skilldesk.export.pages import PAGES
from skilldesk.export.tree import ExportTree, is_slow_to_list, made_from
from skilldesk.protocol.check_in import INVITATION
from skilldesk.protocol.export_format import REGISTER_FILE
from skilldesk.server.right_of_way import RightOfWay
from skilldesk.store.desk import Desk
from skilldesk.text.display import Json

# A skill's own HTML or SVG must never run as a page of this site.
INERT = {"Content-Security-Policy": "sandbox; default-src 'none'", "X-Content-Type-Options": "nosniff"}


class _Served:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._lock = desk, threading.Lock()
        self._current: tuple[list[Json], ExportTree] | None = None

    def _tree(self) -> ExportTree:
        with self._lock:
            state = made_from(self._desk, Selection())
            if not self._current or self._current[0] != state:
                self._current = state, ExportTree(self._desk, Selection())
            return self._current[1]

    def reply(self, path: str, known_tags: str) -> Response:
        tree = self._tree()
        if not (listed := tree.find(path)):
            raise HTTPException(404)
        headers = {"Cache-Control": "no-cache", "ETag": f'"{listed.sha256}"'} | ({} if path in PAGES else INERT)
        headers |= {INVITATION: "1"} if path == REGISTER_FILE else {}
        if headers["ETag"] in known_tags:
            return Response(status_code=304, headers=headers)
        kind = "text/plain" if path.endswith((".md", ".txt")) else "application/octet-stream"
        if "/" not in path or path.startswith((".well-known/", "routers/")):
            kind = mimetypes.guess_type(path)[0] or kind
        return Response(tree.read(path, listed).data, media_type=kind, headers=headers)


def export_routes(desk: Desk, way: RightOfWay) -> APIRouter:
    routes, served = APIRouter(), _Served(desk)
    # One thread each, so that a crowd of laptops leaves room for prompts, and the model never holds up a laptop.
    quick, slow = CapacityLimiter(1), CapacityLimiter(1)

    def reply(path: str, known_tags: str) -> Response:
        way.give()
        return served.reply(path, known_tags)

    @routes.get("/{path:path}")
    async def exported(path: str, request: Request) -> Response:
        """The export: the catalogue, register.json, the well-known index and the rest."""
        limiter, known_tags = slow if is_slow_to_list(path) else quick, request.headers.get("if-none-match", "")
        return await to_thread.run_sync(reply, path or "index.html", known_tags, limiter=limiter)

    return routes
