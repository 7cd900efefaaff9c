"""The HTTP interface. Nothing in it changes the register."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from skilldesk.errors import DatabaseFailed, NotAllowed, OverLimit, SkilldeskError
from skilldesk.registry.entries import served_files
from skilldesk.router.index.published import Published
from skilldesk.server.browsers import browser_routes
from skilldesk.server.doorkeeper import Doorkeeper
from skilldesk.server.exported import INERT, export_routes
from skilldesk.server.follower import RegisterFollower
from skilldesk.server.guard import Guard
from skilldesk.server.mcp import mcp_server
from skilldesk.server.metrics import metrics_of
from skilldesk.server.prompt_priority import PromptPriority
from skilldesk.server.prompts import Collections, Selected, prompt_routes, responder_within
from skilldesk.server.teammates import teammates_routes
from skilldesk.skills.routed_entry import ROUTED_FIELDS

_STATUSES = {OverLimit: 429, NotAllowed: 403}


def http_app(follower: RegisterFollower, token: str) -> FastAPI:
    desk = follower.desk
    doorkeeper = Doorkeeper(desk, token)
    metrics = metrics_of(desk)
    mcp = mcp_server(follower)
    # Guard checks Host and Origin for every route, this one included.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp_app = mcp.streamable_http_app(json_response=True, stateless_http=True, transport_security=unchecked)
    # No documentation page: it would load scripts from another site.
    app = FastAPI(
        title="skilldesk",
        version=version("skilldesk"),
        lifespan=mcp_app.router.lifespan_context,
        docs_url=None,
        redoc_url=None,
    )
    priority = PromptPriority()
    app.add_middleware(priority.middleware)
    app.add_middleware(Guard, doorkeeper=doorkeeper)
    app.router.routes.extend(mcp_app.routes)
    app.include_router(browser_routes(doorkeeper))
    app.include_router(teammates_routes(desk, priority))
    app.include_router(prompt_routes(follower))

    @app.exception_handler(SkilldeskError)
    def refused(_: Request, error: SkilldeskError) -> Response:
        return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 503))

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if first["loc"] == ("body",):
            return JSONResponse({"detail": "Send a JSON object, with Content-Type: application/json."}, 422)
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}. See /openapi.json."}, 422)

    @app.get("/health")
    def health(request: Request) -> dict[str, Any]:
        """It needs no token, and without one gives only the status."""
        visitor = request.state.visitor
        if not visitor or visitor.has_ended:
            try:
                follower.responder()
            except SkilldeskError:
                raise HTTPException(503) from None
            return {"status": "ok"}
        router = follower.responder().router
        pointer = Published(desk.home).pointer()
        return {
            "status": "ok",
            "entries": len(router.entries()),
            "sequence": pointer.sequence if pointer else None,
            "decided_by": router.decided_by,
        }

    @app.get("/metrics")
    def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    @app.get("/entries")
    def entries(named: Collections) -> list[dict[str, Any]]:
        router = responder_within(follower, Selected(), named).router
        return [{name: getattr(entry, name) for name in ROUTED_FIELDS} for entry in router.entries()]

    @app.get("/entries/{slug}/{path:path}")
    def entry_file(slug: str, path: str) -> Response:
        try:
            _, files = served_files(desk.db, slug, by_slug=True)
            file = next(file for file in files if file.path == path)
        except DatabaseFailed:
            raise
        except (SkilldeskError, StopIteration):
            raise HTTPException(404, "No admitted entry has that file.") from None
        media_type = "application/octet-stream" if file.is_binary else "text/plain"
        return Response(file.data, media_type=media_type, headers=INERT)

    # Last, since it takes every other path.
    app.include_router(export_routes(desk, priority))
    return app
