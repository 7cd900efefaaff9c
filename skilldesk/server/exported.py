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
from skilldesk.server.prompt_priority import PromptPriority
from skilldesk.store.desk import Desk
from skilldesk.text.display import Json

# A skill's own HTML or SVG must never run as a page of this site.
INERT = {"Content-Security-Policy": "sandbox; default-src 'none'", "X-Content-Type-Options": "nosniff"}


class _CurrentExport:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._lock = threading.Lock()
        self._made_from: list[Json] = []
        self._tree: ExportTree

    def tree(self) -> ExportTree:
        with self._lock:
            state = made_from(self._desk, Selection())
            if state != self._made_from:
                self._tree = ExportTree(self._desk, Selection(), url=self._desk.settings.server.url)
                self._made_from = state
            return self._tree


def _response(tree: ExportTree, path: str, known_tags: str) -> Response:
    listed = tree.find(path)
    if not listed:
        raise HTTPException(404)
    headers = {"Cache-Control": "no-cache", "ETag": f'"{listed.sha256}"'}
    if path not in PAGES:
        headers |= INERT
    if path == REGISTER_FILE:
        headers[INVITATION] = "1"
    if headers["ETag"] in known_tags:
        return Response(status_code=304, headers=headers)
    media_type = "text/plain" if path.endswith((".md", ".txt")) else "application/octet-stream"
    if path.startswith("plugins/") and path.endswith(".zip"):
        media_type = "application/zip"
    elif "/" not in path or path.startswith((".well-known/", "routers/")):
        media_type = mimetypes.guess_type(path)[0] or media_type
    return Response(tree.read(path, listed).data, media_type=media_type, headers=headers)


def export_routes(desk: Desk, priority: PromptPriority) -> APIRouter:
    routes = APIRouter()
    export = _CurrentExport(desk)
    # One thread each, so that a crowd of laptops leaves room for prompts, and the model never holds up a laptop.
    quick = CapacityLimiter(1)
    slow = CapacityLimiter(1)

    @routes.get("/{path:path}")
    async def exported(path: str, request: Request) -> Response:
        """The export: the catalogue, register.json, the well-known index and the rest."""

        def respond() -> Response:
            priority.wait_for_prompts()
            return _response(export.tree(), path or "index.html", request.headers.get("if-none-match", ""))

        return await to_thread.run_sync(respond, limiter=slow if is_slow_to_list(path) else quick)

    return routes
