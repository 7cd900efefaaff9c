"""The routes that an agent's hook and a typeahead call."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import AliasChoices, BaseModel, Field

from skilldesk.errors import DatabaseFailed, SkilldeskError
from skilldesk.laptop.band import typeahead
from skilldesk.laptop.hook.loopback import DECIDER_SECONDS
from skilldesk.laptop.hook.note import hook_reply, log_picks, note
from skilldesk.laptop.hook.prompts import wants_no_note
from skilldesk.laptop.hook.request import Picked
from skilldesk.laptop.hook.routable import Offer, chosen_names
from skilldesk.network.origins import host_of, is_loopback
from skilldesk.registry.collections import checked_collections
from skilldesk.server.follower import RegisterFollower
from skilldesk.skills.files import main_file


class Selected(BaseModel):
    collections: list[str] = Field(default=[], description="With none, and no entries, the whole register.")
    entries: list[str] = []


class Draft(Selected):
    draft: str = Field(validation_alias=AliasChoices("draft", "text"))
    details: bool = False


class HookEvent(Selected):
    prompt: str = ""
    source: str = ""
    context: str = ""
    stack: list[str] = []
    as_picks: bool = Field(default=False, description="For `skilldesk hook`, which words the note itself.")


Collections = Annotated[list[str], Query(alias="collection", default_factory=list)]


def names_within(follower: RegisterFollower, collections: list[str], entries: list[str]) -> frozenset[str] | None:
    """None for the whole register."""
    if not (collections or entries):
        return None
    index = follower.router.current().index
    # The database is asked only about a name that no entry has as it is written.
    if not all(chosen_names(index, (name,), ()) for name in collections):
        try:
            collections = checked_collections(follower.desk.db, collections)
        except DatabaseFailed:
            raise
        except SkilldeskError as error:
            raise HTTPException(422, str(error)) from None
    return chosen_names(index, tuple(collections), tuple(entries))


def prompt_routes(follower: RegisterFollower) -> APIRouter:
    desk, routes = follower.desk, APIRouter()

    def offer_of(collections: list[str], entries: list[str]) -> Offer:
        live, only = follower.router, names_within(follower, collections, entries)
        return Offer(replace(live.current(), only=only), live)

    @routes.post("/typeahead")
    def suggest(body: Draft, named: Collections) -> Response:
        """Keyword matches for an unfinished draft. After `pause_ms` without a key, call /route if it is routable."""
        options, router = desk.settings.typeahead, offer_of(body.collections + named, body.entries).router
        band = typeahead.suggest(router, body.draft, options, typeahead.DETAIL_ROWS * body.details)
        footer = typeahead.footer(band.reason or "keywords", None, options.language)
        more = {"footer": footer, "routable": band.is_routable, "pause_ms": options.pause_ms}
        return JSONResponse(vars(band) | {"rows": list(map(vars, band.rows))} | more)

    @routes.post("/hook")
    def hook(event: HookEvent, request: Request, named: Collections) -> dict[str, Any]:
        """A UserPromptSubmit hook. The reply is empty when there is no note."""
        offer = offer_of(event.collections + named, event.entries)
        if wants_no_note(event.prompt, event.source):
            return {}
        picked = offer.route(event.prompt, event.context, event.stack, DECIDER_SECONDS)
        follower.unserved.notice(picked.result, event.prompt, event.context, event.stack)
        log_picks(desk.home, desk.settings.router, event.prompt, picked)
        if desk.settings.server.url or not is_loopback(host_of(str(request.base_url))):
            picked = _addressed(picked, desk.settings.server.url or str(request.base_url).rstrip("/"))
        return asdict(picked) if event.as_picks else hook_reply(note(event.prompt, picked))

    return routes


def _addressed(picked: Picked, base: str) -> Picked:
    entries = [replace(entry, path=f"{base}/entries/{entry.slug}/{main_file(entry.kind)}") for entry in picked.entries]
    return replace(picked, entries=entries)
