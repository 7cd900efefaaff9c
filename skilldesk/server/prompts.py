"""The routes that answer a prompt: /route, /typeahead and /hook."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.laptop.band.typeahead import suggest
from skilldesk.laptop.hook.loopback import DECIDER_SECONDS
from skilldesk.laptop.hook.note import note
from skilldesk.laptop.hook.reply import hook_reply
from skilldesk.network.origins import host_of, is_loopback
from skilldesk.registry.collections import checked_collections
from skilldesk.router.entry import Answer, Outcome
from skilldesk.router.prompts import wants_no_note
from skilldesk.router.responder import Responder
from skilldesk.server.follower import RegisterFollower
from skilldesk.skills.entry import main_file

Collections = Annotated[list[str], Query(alias="collection", default_factory=list)]


class Selected(BaseModel):
    collections: list[str] = Field(default=[], description="With none, and no entries, the whole register.")
    entries: list[str] = []


class Task(Selected):
    task: str
    context: str = ""
    stack: list[str] = Field(default=[], description='The project\'s technologies, such as "Django 5.1".')


class Draft(Selected):
    draft: str
    details: bool = False


class HookEvent(Selected):
    prompt: str = ""
    source: str = ""
    context: str = ""
    stack: list[str] = []
    as_picks: bool = Field(default=False, description="For `skilldesk hook`, which words the note itself.")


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


def responder_within(follower: RegisterFollower, selected: Selected, in_query: list[str]) -> Responder:
    """Collections may be named in the body and in the query."""
    responder = follower.responder()
    collections = selected.collections + in_query
    # The database is asked only about a name that no entry has as it is written.
    if not all(responder.router.index.names_within((name,), ()) for name in collections):
        try:
            collections = checked_collections(follower.desk.db, collections)
        except DatabaseFailed:
            raise
        except SkilldeskError as error:
            raise HTTPException(422, str(error)) from None
    return responder.within(collections, selected.entries)


def prompt_routes(follower: RegisterFollower) -> APIRouter:
    routes = APIRouter()
    settings = follower.desk.settings

    @routes.post("/route", response_model=Routed)
    def route(body: Task, named: Collections) -> dict[str, Any]:
        responder = responder_within(follower, body, named)
        return follower.answer(responder, body.task, body.context, body.stack).result.as_json()

    @routes.post("/typeahead")
    def typeahead(body: Draft, named: Collections) -> Response:
        """Keyword matches for an unfinished draft. After `pause_ms` without a key, call /route if it is routable."""
        found = suggest(responder_within(follower, body, named).router, body.draft, settings.typeahead, body.details)
        return JSONResponse(
            {
                **vars(found),
                "rows": list(map(vars, found.rows)),
                "footer": found.footer(settings.typeahead.language),
                "routable": found.is_routable,
                "pause_ms": settings.typeahead.pause_ms,
            }
        )

    @routes.post("/hook")
    def hook(event: HookEvent, request: Request, named: Collections) -> dict[str, Any]:
        """A UserPromptSubmit hook. The reply is empty when there is no note."""
        responder = responder_within(follower, event, named)
        if wants_no_note(event.prompt, event.source):
            return {}
        answer = follower.answer(responder, event.prompt, event.context, event.stack, DECIDER_SECONDS)
        base_url = str(request.base_url).rstrip("/")
        if settings.server.url or not is_loopback(host_of(base_url)):
            answer = _with_addresses(answer, settings.server.url or base_url)
        return asdict(answer) if event.as_picks else hook_reply(note(event.prompt, answer, {}))

    return routes


def _with_addresses(answer: Answer, url: str) -> Answer:
    """An agent on another machine cannot read this one's files."""
    entries = [replace(entry, path=f"{url}/entries/{entry.slug}/{main_file(entry.kind)}") for entry in answer.entries]
    return replace(answer, entries=entries)
