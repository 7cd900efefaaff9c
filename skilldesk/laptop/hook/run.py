"""The UserPromptSubmit hook. Whatever happens, it exits 0 within its cap, with a whole note or nothing."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from skilldesk.home import Home, default_home
from skilldesk.laptop.agents.locations import CLAUDE_CODE, CODEX
from skilldesk.laptop.hook import loopback
from skilldesk.laptop.hook.laptop_status import daily_warning, read_heard
from skilldesk.laptop.hook.note import hook_reply, log_picks, note_here
from skilldesk.laptop.hook.project import selection, stack_of
from skilldesk.laptop.hook.prompts import wants_no_note
from skilldesk.laptop.hook.request import Picked, Scope, Workplace, read_result
from skilldesk.laptop.hook.transcript import previous_request
from skilldesk.settings.routing import RouterSettings, read_router_settings

# Under the promised 2.5 s by the time that Python takes to start and stop on a busy machine.
_CAP_SECONDS = 2.2
_LARGEST_INPUT = 16 * 1024**2
_LONGEST_NOTE = 10_000
_UNAVAILABLE = 503
_JSON = {"Content-Type": "application/json"}
_CHECK = (
    "Check router.server_url and SKILLDESK_TOKEN, which goes to an http:// server only if SKILLDESK_TOKEN_URL names it."
)
_SCOPES = {"--installed": Scope.INSTALLED, "--band": Scope.TEAM_OR_INSTALLED}


@dataclass(frozen=True)
class _Answer:
    note: str
    # Only the answer that is sent counts as a pick.
    log: Callable[[], None] = lambda: None


def run_hook(arguments: list[str]) -> NoReturn:
    deadline = time.monotonic() + _CAP_SECONDS
    answers = [_Answer("")]
    warnings = [""]

    def work() -> None:
        try:
            for answer in _answers(arguments, warnings.append):
                answers.append(answer)
        except BaseException as error:
            print(f"skilldesk hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(deadline - time.monotonic())
        _send(answers[-1], warnings[-1])
    finally:
        # Not sys.exit: that would wait for libraries to tidy up, or for a stuck thread's locks.
        os._exit(0)


def _send(answer: _Answer, warning: str) -> None:
    reply = hook_reply(answer.note[:_LONGEST_NOTE])
    if warning:
        # The agent shows this to the person, and not to the model.
        reply["systemMessage"] = warning
    if reply:
        os.write(1, json.dumps(reply).encode())
    answer.log()


def _answers(arguments: list[str], warn: Callable[[str], None]) -> Iterator[_Answer]:
    """Each is better than the one before, and the last to come in time is sent. `warn` is for the person."""
    scope = next((scope for flag, scope in _SCOPES.items() if flag in arguments), Scope.TEAM)
    match [argument for argument in arguments if argument not in _SCOPES]:
        case []:
            home = default_home()
        case ["--home", folder]:
            home = Home(Path(folder))
            # A decider finds its settings and its spending there.
            os.environ["SKILLDESK_HOME"] = folder
        case _:
            raise ValueError("it takes `install`, `uninstall`, --installed or --home FOLDER")
    event = json.loads(sys.stdin.buffer.read(_LARGEST_INPUT))
    options = read_router_settings(home)
    prompt, conversation = event["prompt"][: options.request_bytes], str(event.get("transcript_path") or "")
    # The band marks an event once it has run the hook for it.
    if wants_no_note(prompt, event.get("source")) or event.get("skilldesk_noted"):
        return
    is_claude_code = "--band" in arguments or "CLAUDE_PROJECT_DIR" in os.environ
    agent = CODEX if "turn_id" in event else CLAUDE_CODE if is_claude_code else ""
    place = Workplace(str(Path(event.get("cwd") or ".").absolute()), agent, scope)
    heard = read_heard(home)
    reads_register = scope != Scope.INSTALLED and not (heard.is_connected or options.server_url)
    warn(daily_warning(home, heard, Path(place.project), reads_register=reads_register))
    context = previous_request(conversation, prompt)

    def answer(picked: Picked) -> _Answer:
        return _Answer(
            note_here(prompt, picked, place, conversation), partial(log_picks, home, options, prompt, picked)
        )

    has_server = (
        scope != Scope.INSTALLED if options.server_url else scope == Scope.TEAM and home.server_address.exists()
    )
    # A connected laptop's prompts never leave it.
    if has_server and not heard.is_connected:
        reply = _from_server(home, options, prompt, context, place)
        if reply is not None:
            # The server has logged it.
            yield _Answer(answer(reply).note if isinstance(reply, Picked) else reply)
            return
    # What the band showed for exactly this text.
    decided = event.get("skilldesk_decided")
    asked = {"prompt": prompt, "context": context, "place": asdict(place), "decided": decided}
    if picked := loopback.ask_local_router(home, "/pick", asked):
        yield answer(Picked.from_json(picked))
        return

    # numpy would otherwise start a thread for each core, which takes longer than the ranking.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from skilldesk.laptop.hook.routable import Offers

    stack = stack_of(place.project)
    for offer in Offers(home, options).improving(place):
        if decided:
            yield answer(offer.located(read_result(decided)))
            return
        yield answer(offer.route(prompt, context, stack, seconds=0))
    if options.decider != "local":
        yield answer(offer.route(prompt, context, stack))


def _from_server(
    home: Home, options: RouterSettings, prompt: str, context: str, place: Workplace
) -> Picked | str | None:
    """The server's picks, or only a note if it is of an earlier release. None when there is no server to be had."""
    synced, token = selection(place), os.environ.get("SKILLDESK_TOKEN", "").strip()
    body = {"prompt": prompt, "context": context, "stack": stack_of(place.project), "as_picks": True}
    body |= {"collections": synced.collections, "entries": synced.chosen}
    try:
        if options.server_url:
            reply = _ask_team(options.server_url, body)
        else:
            reply = loopback.ask_server(home, "/hook", body, token)
        if "result" in reply:
            return Picked.from_json(reply)
        # Only the text is taken, so that no server can make the hook block a prompt.
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))
    except Exception as error:
        if options.server_url:
            print(f"skilldesk hook: {error}. {_CHECK}", file=sys.stderr, flush=True)
        # A server that cannot vouch for its index knows better than this process, which would read the same one.
        return "" if isinstance(error, loopback.Refused) and error.code == _UNAVAILABLE else None


def _ask_team(url: str, body: Mapping[str, object]) -> dict[str, Any]:
    from skilldesk.network.clients import Bearer, client
    from skilldesk.settings.keys import token_for_setting

    with client(loopback.SERVER_SECONDS, Bearer(url, token_for_setting(url))) as http:
        reply = http.post(f"{url.rstrip('/')}/hook", content=json.dumps(body), headers=_JSON)
    if not reply.is_success:
        raise loopback.Refused(reply.status_code)
    return dict(reply.json())
