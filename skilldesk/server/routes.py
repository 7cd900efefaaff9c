"""The HTTP interface. Nothing in it changes the register."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AliasChoices, BaseModel, Field

from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.registry.entries import served_files
from skilldesk.router.entry import Outcome
from skilldesk.server.exported import INERT, export_routes
from skilldesk.server.follower import RegisterFollower
from skilldesk.server.guard import Guard
from skilldesk.server.mcp import mcp_server
from skilldesk.server.prompts import Collections, Selected, names_within, prompt_routes
from skilldesk.server.right_of_way import RightOfWay
from skilldesk.server.teammates import teammates_routes
from skilldesk.skills.entry import ROUTED_FIELDS

Reply = dict[str, Any]


class Task(Selected):
    task: str = Field(validation_alias=AliasChoices("task", "text"))
    context: str = ""
    stack: list[str] = Field(default=[], description='The project\'s technologies, such as "Django 5.1".')


class Scored(BaseModel):
    name: str
    score: float


class Routed(BaseModel):
    outcome: Outcome
    picks: list[str]
    confidence: float
    candidates: list[Scored]
    decided_by: str
    why: str
    intent: str
    question: str


def http_app(follower: RegisterFollower, token: str) -> FastAPI:
    desk, mcp = follower.desk, mcp_server(follower)
    # Guard checks Host and Origin for every route, this one included.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp_app = mcp.streamable_http_app(json_response=True, stateless_http=True, transport_security=unchecked)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.session_manager.run():
            yield

    # No documentation page: it would load scripts from another site.
    app = FastAPI(title="skilldesk", version=version("skilldesk"), lifespan=lifespan, docs_url=None, redoc_url=None)
    app.add_middleware((way := RightOfWay()).watching)
    app.add_middleware(Guard, token=token)
    app.router.routes.extend(mcp_app.routes)
    app.include_router(teammates_routes(desk, way))

    @app.exception_handler(SkilldeskError)
    def unavailable(_: Request, error: SkilldeskError) -> Response:
        return JSONResponse({"detail": str(error)}, 503)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if first["loc"] == ("body",):
            return JSONResponse({"detail": "Send a JSON object, with Content-Type: application/json."}, 422)
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}. See /openapi.json."}, 422)

    @app.get("/health")
    def health() -> Reply:
        router, pointer = follower.router.current(), follower.router.published.pointer()
        return {
            "status": "ok",
            "entries": len(router.entries()),
            "sequence": pointer.sequence if pointer else None,
            "decided_by": router.decided_by,
        }

    @app.post("/route", response_model=Routed)
    def route(body: Task, named: Collections) -> Reply:
        only = names_within(follower, body.collections + named, body.entries)
        result = follower.router.route(body.task, context=body.context, stack=body.stack, only=only)
        follower.unserved.notice(result, body.task, body.context, body.stack)
        return result.as_json()

    app.include_router(prompt_routes(follower))

    @app.get("/entries")
    def entries(named: Collections) -> list[Reply]:
        router = replace(follower.router.current(), only=names_within(follower, named, []))
        return [{name: getattr(entry, name) for name in ROUTED_FIELDS} for entry in router.entries()]

    @app.get("/entries/{slug}/{path:path}")
    def entry_file(slug: str, path: str) -> Response:
        try:
            file = next(file for file in served_files(desk.db, slug, by_slug=True)[1] if file.path == path)
        except DatabaseFailed:
            raise
        except (SkilldeskError, StopIteration):
            raise HTTPException(404, "No admitted entry has that file.") from None
        return Response(
            file.data, media_type="application/octet-stream" if file.is_binary else "text/plain", headers=INERT
        )

    # Last, since it takes every other path.
    app.include_router(export_routes(desk, way))
    return app
