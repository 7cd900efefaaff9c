"""What the hook has to say to one event, in its own process or in the router that stays warm."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from skilldesk.home import Home
from skilldesk.installation import has_routing
from skilldesk.laptop.agents.locations import CLAUDE_CODE, CODEX, Delivery
from skilldesk.laptop.hook import loopback
from skilldesk.laptop.hook.caller import Caller, EntrySource
from skilldesk.laptop.hook.laptop_status import daily_warning, read_status
from skilldesk.laptop.hook.note import note_for_agent
from skilldesk.laptop.hook.project import stack_of, synced_selection
from skilldesk.laptop.hook.reply import Reply
from skilldesk.laptop.hook.transcript import previous_request
from skilldesk.router import picks
from skilldesk.router.entry import Answer, Result
from skilldesk.router.prompts import REQUEST_BYTES, wants_no_note
from skilldesk.settings.routing import RouterSettings, read_router_settings

_HTTP_UNAVAILABLE = 503
_CHECK = (
    "Check router.server_url and SKILLDESK_TOKEN, which goes to an http:// server only if SKILLDESK_TOKEN_URL names it."
)
_SCOPES = {"--installed": EntrySource.INSTALLED, "--band": EntrySource.TEAM_OR_INSTALLED}

# Takes the caller, the prompt, the request before, and what the band has shown for this very text.
Answerer = Callable[[Caller, str, str, Result | None], Answer]


def replies_to(home: Home, flags: list[str], event: dict[str, Any], warm: Answerer | None = None) -> Iterator[Reply]:
    """Each reply is better than the one before."""
    options = read_router_settings(home)
    prompt = event["prompt"][:REQUEST_BYTES]
    # The band marks an event once it has run the hook for it.
    if wants_no_note(prompt, event.get("source", "")) or event.get("skilldesk_noted"):
        return
    caller = _caller(flags, event)
    status = read_status(home)
    # The marketplace's hook speaks only where `connect` could put in none of its own.
    if "--plugin" in flags and status.hooks_by != Delivery.TEAMS_PLUGIN:
        return
    # A connected laptop's prompts never leave it.
    may_use_register = caller.scope != EntrySource.INSTALLED and not status.is_connected
    reads_register = may_use_register and not options.server_url
    warning = daily_warning(home, status, Path(caller.project), reads_register=reads_register, is_shown=not warm)
    cold_home = home if status.is_connected and status.gives_notes and has_routing() else None
    yield Reply(warning=warning, cold_home=cold_home)
    if not status.gives_notes:
        return
    transcript = event["transcript_path"]
    context = previous_request(transcript, prompt)
    note_for = partial(note_for_agent, prompt, caller=caller, transcript=transcript)
    has_server = options.server_url or (caller.scope == EntrySource.TEAM and home.server_address.exists())
    if may_use_register and has_server:
        try:
            # The server logs the pick.
            yield Reply(note_for(_ask_server(home, options, caller, prompt, context)), warning)
            return
        except Exception as error:
            if options.server_url:
                print(f"skilldesk hook: {error}. {_CHECK}", file=sys.stderr, flush=True)
            # A server that cannot vouch for its index knows better than this process, which would read the same one.
            if isinstance(error, loopback.Refused) and error.code == _HTTP_UNAVAILABLE:
                return
    if not has_routing():
        return
    decided = Result.from_fields(event["skilldesk_decided"]) if event.get("skilldesk_decided") else None
    if warm:
        answer = warm(caller, prompt, context, decided)
        yield Reply(note_for(answer), warning, partial(picks.record, home, options, prompt, answer))
        return
    for answer in _answers_here(home, options, caller, prompt, context, decided):
        log = partial(picks.record, home, options, prompt, answer)
        yield Reply(note_for(answer), warning, log, cold_home)


def _caller(flags: list[str], event: dict[str, Any]) -> Caller:
    scope = next((scope for flag, scope in _SCOPES.items() if flag in flags), EntrySource.TEAM)
    agent = ""
    if "turn_id" in event:
        agent = CODEX
    elif "--band" in flags or event["is_in_claude_code"]:
        agent = CLAUDE_CODE
    return Caller(event["cwd"], agent, scope)


def _answers_here(
    home: Home, options: RouterSettings, caller: Caller, prompt: str, context: str, decided: Result | None
) -> Iterator[Answer]:
    """Ranks in this process."""
    # numpy would otherwise start a thread for each core, which takes longer than the ranking.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from skilldesk.laptop.hook.responders import ResponderFinder

    stack = stack_of(caller.project)
    for responder in ResponderFinder(home, options).improving(caller):
        if decided:
            yield responder.confirm(decided)
            return
        yield responder.route(prompt, context, stack, seconds=0)
    if options.decider != "local":
        yield responder.route(prompt, context, stack)


def _ask_server(home: Home, options: RouterSettings, caller: Caller, prompt: str, context: str) -> Answer:
    """Asks the team's server or this machine's. Only picks are taken, so no server can block a prompt."""
    selection = synced_selection(caller.agent)
    body = {
        "prompt": prompt,
        "context": context,
        "stack": stack_of(caller.project),
        "collections": selection.collections,
        "entries": selection.chosen,
        "as_picks": True,
    }
    url = options.server_url
    if not url:
        return Answer.from_fields(loopback.ask_server(home, "/hook", body))
    from skilldesk.network.clients import Bearer, client
    from skilldesk.settings.keys import token_for_setting

    with client(loopback.SERVER_SECONDS, Bearer(url, token_for_setting(url))) as http:
        # Not `json=`, which fails on the lone surrogates that a prompt may hold.
        headers = {"Content-Type": "application/json"}
        response = http.post(f"{url.rstrip('/')}/hook", content=json.dumps(body), headers=headers)
    if not response.is_success:
        raise loopback.Refused(response.status_code)
    return Answer.from_fields(response.json())
