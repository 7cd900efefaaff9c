"""The UserPromptSubmit hook. Whatever happens, it exits 0 within its cap, with a whole note or nothing."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from skilldesk.home import Home, default_home
from skilldesk.laptop.agents.locations import CLAUDE_CODE, CODEX
from skilldesk.laptop.hook import loopback
from skilldesk.laptop.hook.caller import Caller, EntrySource
from skilldesk.laptop.hook.laptop_status import daily_warning, read_status
from skilldesk.laptop.hook.note import hook_reply, note_for_agent
from skilldesk.laptop.hook.project import stack_of, synced_selection
from skilldesk.laptop.hook.transcript import previous_request
from skilldesk.router import picks
from skilldesk.router.entry import Answer, Result
from skilldesk.router.prompts import REQUEST_BYTES, wants_no_note
from skilldesk.settings.routing import RouterSettings, read_router_settings

# Under the promised 2.5 s by the time that Python takes to start and stop on a busy machine.
_CAP_SECONDS = 2.2
_LARGEST_INPUT_BYTES = 16 * 1024**2
_LONGEST_NOTE = 10_000
_HTTP_UNAVAILABLE = 503
_CHECK = (
    "Check router.server_url and SKILLDESK_TOKEN, which goes to an http:// server only if SKILLDESK_TOKEN_URL names it."
)
_SCOPE_FLAGS = {"--installed": EntrySource.INSTALLED, "--band": EntrySource.TEAM_OR_INSTALLED}


@dataclass(frozen=True)
class Reply:
    """What the hook would send if its time ran out now."""

    # For the model.
    note: str = ""
    # For the person.
    warning: str = ""
    # Only the reply that is sent counts as a pick.
    log: Callable[[], None] = lambda: None
    # The home whose router is to be started for the next prompt, once this one no longer needs the processor.
    cold_home: Home | None = None


def run_hook(arguments: list[str]) -> NoReturn:
    ready = [Reply()]

    def work() -> None:
        try:
            for reply in improving_replies(arguments):
                ready.append(reply)
        except BaseException as error:
            print(f"skilldesk hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(_CAP_SECONDS)
        _send(ready[-1])
    finally:
        # Not sys.exit: that would wait for libraries to tidy up, or for a stuck thread's locks.
        os._exit(0)


def _send(reply: Reply) -> None:
    output = hook_reply(reply.note[:_LONGEST_NOTE])
    if reply.warning:
        output["systemMessage"] = reply.warning
    if output:
        os.write(1, json.dumps(output).encode())
    reply.log()
    if reply.cold_home:
        from skilldesk.laptop.hook.launching import start_router

        start_router(reply.cold_home)


def improving_replies(arguments: list[str]) -> Iterator[Reply]:
    """Reads the event on stdin. Each reply is better than the one before, and the last to come in time is sent."""
    home = _home_named_by(arguments)
    event = json.loads(sys.stdin.buffer.read(_LARGEST_INPUT_BYTES))
    options = read_router_settings(home)
    prompt = event["prompt"][:REQUEST_BYTES]
    # The band marks an event once it has run the hook for it.
    if wants_no_note(prompt, event.get("source")) or event.get("skilldesk_noted"):
        return
    caller = _caller(arguments, event)
    status = read_status(home)
    # A connected laptop's prompts never leave it.
    may_use_register = caller.scope != EntrySource.INSTALLED and not status.is_connected
    reads_register = may_use_register and not options.server_url
    warning = daily_warning(home, status, Path(caller.project), reads_register=reads_register)
    yield Reply(warning=warning)
    if not status.gives_notes:
        return
    transcript = str(event.get("transcript_path") or "")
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
    decided = event.get("skilldesk_decided")
    body = {"prompt": prompt, "context": context, "place": vars(caller), "decided": decided}
    log = partial(picks.record, home, options, prompt)
    if sent := loopback.ask_local_router(home, "/pick", body):
        answer = Answer.from_fields(sent)
        yield Reply(note_for(answer), warning, partial(log, answer))
        return
    for answer in _answers_here(home, options, caller, prompt, context, decided):
        yield Reply(note_for(answer), warning, partial(log, answer), home if status.is_connected else None)


def _home_named_by(arguments: list[str]) -> Home:
    match [argument for argument in arguments if argument not in _SCOPE_FLAGS]:
        case []:
            return default_home()
        case ["--home", folder]:
            # A decider finds its settings and its spending there.
            os.environ["SKILLDESK_HOME"] = folder
            return Home(Path(folder))
    raise ValueError("it takes `install`, `uninstall`, --installed or --home FOLDER")


def _caller(arguments: list[str], event: dict[str, Any]) -> Caller:
    scope = next((scope for flag, scope in _SCOPE_FLAGS.items() if flag in arguments), EntrySource.TEAM)
    agent = ""
    if "turn_id" in event:
        agent = CODEX
    elif "--band" in arguments or "CLAUDE_PROJECT_DIR" in os.environ:
        agent = CLAUDE_CODE
    return Caller(str(Path(event.get("cwd") or ".").absolute()), agent, scope)


def _answers_here(
    home: Home, options: RouterSettings, caller: Caller, prompt: str, context: str, decided: dict[str, Any] | None
) -> Iterator[Answer]:
    """Ranks in this process. `decided` is what the band showed for this very text."""
    # numpy would otherwise start a thread for each core, which takes longer than the ranking.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from skilldesk.laptop.hook.responders import ResponderFinder

    stack = stack_of(caller.project)
    for responder in ResponderFinder(home, options).improving(caller):
        if decided:
            yield responder.confirm(Result.from_fields(decided))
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
