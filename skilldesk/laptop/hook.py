"""The UserPromptSubmit hook. Whatever happens, it exits 0 within its cap, with a whole note or nothing."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from skilldesk.home import Home, default_home
from skilldesk.laptop import loopback
from skilldesk.laptop.agents import CLAUDE_CODE, CODEX
from skilldesk.laptop.asking import Picked, Scope, Workplace, read_result
from skilldesk.laptop.note import hook_reply, log_picks, note_here
from skilldesk.laptop.prompts import wants_no_note
from skilldesk.laptop.surroundings import selection, stack_of
from skilldesk.laptop.transcript import previous_request
from skilldesk.settings.routing import RouterSettings, read_router_settings

# Under the promised 2.5 s by the time that Python takes to start and stop on a busy machine.
_CAP_SECONDS = 2.2
_LARGEST_INPUT = 16 * 1024**2
_LONGEST_NOTE = 10_000
_UNAVAILABLE = 503
_SCOPES = {"--installed": Scope.INSTALLED, "--band": Scope.TEAM_OR_INSTALLED}


@dataclass(frozen=True)
class _Answer:
    note: str
    # Only the answer that is sent counts as a pick.
    log: Callable[[], None] = lambda: None


def run_hook(arguments: list[str]) -> NoReturn:
    deadline = time.monotonic() + _CAP_SECONDS
    answers: list[_Answer] = []

    def work() -> None:
        try:
            for answer in _answers(arguments):
                answers.append(answer)
        except BaseException as error:
            print(f"skilldesk hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(deadline - time.monotonic())
        if answers:
            last = answers[-1]
            if last.note:
                os.write(1, json.dumps(hook_reply(last.note[:_LONGEST_NOTE])).encode())
            last.log()
    finally:
        # Not sys.exit: that would wait for libraries to tidy up, or for a stuck thread's locks.
        os._exit(0)


def _answers(arguments: list[str]) -> Iterator[_Answer]:
    """Each is better than the one before, and the last to come in time is sent."""
    scope = next((scope for flag, scope in _SCOPES.items() if flag in arguments), Scope.TEAM)
    match [argument for argument in arguments if argument not in _SCOPES]:
        case []:
            home = default_home()
        case ["--home", folder]:
            home = Home(Path(folder))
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
    context = previous_request(conversation, prompt)

    def answer(picked: Picked) -> _Answer:
        return _Answer(
            note_here(prompt, picked, place, conversation), partial(log_picks, home, options, prompt, picked)
        )

    has_server = (
        scope != Scope.INSTALLED if options.server_url else scope == Scope.TEAM and home.server_address.exists()
    )
    # A connected laptop's prompts never leave it.
    if has_server and not home.connection.exists():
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
    from skilldesk.laptop.offer import Offers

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
            reply = json.loads(_post_to_team(options.server_url, json.dumps(body).encode(), token))
        else:
            reply = loopback.ask_server(home, "/hook", body, token)
        if "result" in reply:
            return Picked.from_json(reply)
        # Only the text is taken, so that no server can make the hook block a prompt.
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))
    except Exception as error:
        if options.server_url:
            print(f"skilldesk hook: {error}. Check router.server_url and SKILLDESK_TOKEN.", file=sys.stderr, flush=True)
        # A server that cannot vouch for its index knows better than this process, which would read the same one.
        return "" if getattr(error, "code", None) == _UNAVAILABLE else None


def _post_to_team(url: str, body: bytes, token: str) -> bytes:
    from urllib.request import Request, urlopen

    request = Request(f"{url.rstrip('/')}/hook", body, {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urlopen(request, timeout=loopback.SERVER_SECONDS) as response:
        return bytes(response.read(1024**2))
