"""The export, served from the database, so that it is never behind the register."""

import mimetypes
import threading

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request, Response

from skilldesk.export.contents import Selection
from skilldesk.export.pages import CATALOGUE, PAGES
from skilldesk.export.tree import ExportTree, is_slow_to_list, made_from
from skilldesk.protocol.check_in import INVITATION, ZONE
from skilldesk.protocol.export_format import REGISTER_FILE
from skilldesk.server.doorkeeper import Visitor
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


def _response(tree: ExportTree, path: str, request: Request, zone: str) -> Response:
    visitor: Visitor | None = request.state.visitor
    is_closed = visitor is not None and visitor.subject != ""
    listed = tree.closed_catalogue if path == CATALOGUE and is_closed else tree.find(path)
    if not listed:
        raise HTTPException(404)
    headers = {"Cache-Control": "private, no-cache", "ETag": f'"{listed.sha256}"'}
    if path not in PAGES:
        headers |= INERT
    if path == REGISTER_FILE:
        headers[INVITATION] = "1"
        headers[ZONE] = zone
    if headers["ETag"] in request.headers.get("if-none-match", ""):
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
    zone = str(desk.settings.daily.timezone)
    # One thread each, so that a crowd of laptops leaves room for prompts, and the model never holds up a laptop.
    quick = CapacityLimiter(1)
    slow = CapacityLimiter(1)

    @routes.get("/{path:path}")
    async def exported(path: str, request: Request) -> Response:
        """The export: the catalogue, register.json, the well-known index and the rest."""

        def respond() -> Response:
            priority.wait_for_prompts()
            return _response(export.tree(), path or CATALOGUE, request, zone)

        return await to_thread.run_sync(respond, limiter=slow if is_slow_to_list(path) else quick)

    return routes
