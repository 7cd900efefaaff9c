"""The UserPromptSubmit hook. Whatever happens, it exits 0 within its cap, with a whole note or nothing."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from skilldesk.home import Home, default_home
from skilldesk.settings.routing import read_router_settings

# Under the promised 2.5 s by the time that Python takes to start and stop on a busy machine.
_CAP_SECONDS = 2.2
SERVER_SECONDS = 1.5
_LARGEST_INPUT = 16 * 1024**2
_UNAVAILABLE = 503


class _Refused(OSError):
    """With the status in `code`, like urllib's HTTPError, which is slow to import."""

    def __init__(self, code: int) -> None:
        self.code = code


def run_hook(arguments: list[str]) -> NoReturn:
    deadline = time.monotonic() + _CAP_SECONDS
    replies: list[object] = []

    def work() -> None:
        try:
            for reply in _replies(arguments):
                replies.append(reply)
        except BaseException as error:
            print(f"skilldesk hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(deadline - time.monotonic())
        if replies and replies[-1]:
            os.write(1, json.dumps(replies[-1]).encode())
    finally:
        # Not sys.exit: that would wait for libraries to tidy up, or for a stuck thread's locks.
        os._exit(0)


def _replies(arguments: list[str]) -> Iterator[object]:
    """Each is better than the one before, and the last to come in time is sent."""
    installed = "--installed" in arguments
    match [argument for argument in arguments if argument != "--installed"]:
        case []:
            home = default_home()
        case ["--home", folder]:
            home = Home(Path(folder))
        case _:
            raise ValueError("it takes `install`, `uninstall`, --installed or --home FOLDER")
    event = json.loads(sys.stdin.buffer.read(_LARGEST_INPUT))
    options = read_router_settings(home)
    prompt = event["prompt"][: options.request_bytes]
    if prompt.lstrip()[:1] in ("", "!", "#"):
        return
    if not installed and (reply := _from_server(home, options.server_url, prompt)) is not None:
        yield reply
        return

    # numpy would otherwise start a thread for each core, which takes longer than the ranking.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from skilldesk.laptop.note import hook_reply, note_for

    if installed:
        from skilldesk.laptop.installed import notes_from_installed

        yield from map(hook_reply, notes_from_installed(home, options, Path(event.get("cwd") or "."), prompt))
        return
    from skilldesk.router.live import LiveRouter

    router = LiveRouter(home, options)
    if options.decider != "local":
        yield hook_reply(note_for(router, prompt, router.route(prompt, log=False, seconds=0)))
    yield hook_reply(note_for(router, prompt))


def _from_server(home: Home, team_url: str, prompt: str) -> dict[str, object] | None:
    """The server's reply, or None when there is no server to be had and the hook must rank by itself."""
    body = json.dumps({"prompt": prompt}).encode()
    token = os.environ.get("SKILLDESK_TOKEN", "").strip()
    try:
        if team_url:
            reply = _post_to_team(team_url, body, token)
        else:
            server = json.loads((home.server_address).read_bytes())
            # A killed server leaves its file behind, and its port may since be someone else's.
            os.kill(server["pid"], 0)
            reply = _post_locally(server["host"], server["port"], body, token)
        note = json.loads(reply).get("hookSpecificOutput", {}).get("additionalContext", "")
    except Exception as error:
        if team_url:
            print(f"skilldesk hook: {error}. Check router.server_url and SKILLDESK_TOKEN.", file=sys.stderr, flush=True)
        # A server that cannot vouch for its index knows better than this process, which would read the same one.
        return {} if getattr(error, "code", None) == _UNAVAILABLE else None
    # Rebuilt, so that no server can make the hook block a prompt.
    output = {"hookEventName": "UserPromptSubmit", "additionalContext": str(note)[:10_000]}
    return {"hookSpecificOutput": output} if note else {}


def _post_locally(host: str, port: int, body: bytes, token: str) -> bytes:
    # By hand because importing http.client, with ssl and email, takes longer than the whole request.
    import socket

    head = (
        f"POST /hook HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    )
    with socket.create_connection((host, port), SERVER_SECONDS) as connection:
        connection.sendall(f"{head}Authorization: Bearer {token}\r\n\r\n".encode() + body)
        headers, _, reply = connection.makefile("rb").read(1024**2).partition(b"\r\n\r\n")
    if (status := int(headers.split()[1])) != 200:
        raise _Refused(status)
    return reply


def _post_to_team(url: str, body: bytes, token: str) -> bytes:
    from urllib.request import Request, urlopen

    request = Request(f"{url.rstrip('/')}/hook", body, {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urlopen(request, timeout=SERVER_SECONDS) as response:
        return bytes(response.read(1024**2))
