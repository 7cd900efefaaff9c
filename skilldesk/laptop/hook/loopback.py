"""Asking a router on this machine, over a bare socket: importing http.client takes longer than the whole request."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from skilldesk.home import Home

SERVER_SECONDS = 1.5
# Less than the hook waits, so that it gets the local result when a decider is slow.
DECIDER_SECONDS = SERVER_SECONDS - 0.2
# A router that is stuck must leave the hook the time to rank by itself.
_HELLO_SECONDS = 0.5


class RouterAddress(NamedTuple):
    """Where the warm router listens. It is kept in a file that only this user can read."""

    port: int
    # The caller shows the token and the router the proof, as anyone on the machine can reach a port or take it.
    token: str
    proof: str
    # For the band, since Claude Code sends what is for a port through any proxy. Empty on Windows.
    socket: str = ""


class Refused(OSError):
    def __init__(self, code: int) -> None:
        super().__init__(f"the server answered HTTP {code}")
        self.code = code


def running_router(home: Home) -> RouterAddress | None:
    with suppress(OSError, ValueError, TypeError, LookupError):
        address = RouterAddress(**json.loads(home.router_address.read_bytes()))
        if _post("127.0.0.1", address.port, "/hello", {}, address.token, _HELLO_SECONDS)["proof"] == address.proof:
            return address
    return None


def ask_local_router(home: Home, path: str, body: Mapping[str, object]) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, LookupError):
        if address := running_router(home):
            return _post("127.0.0.1", address.port, path, body, address.token, SERVER_SECONDS)
    return None


def routing_variables() -> dict[str, str]:
    """The warm router answers only for a hook that has the same as its own."""
    starts = ("SKILLDESK_ROUTER", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
    return {name: value for name, value in os.environ.items() if name == "HOME" or name.startswith(starts)}


def ask_server(home: Home, path: str, body: Mapping[str, object]) -> dict[str, Any]:
    """Asks the server that `skilldesk serve` runs on this home."""
    server = json.loads(home.server_address.read_bytes())
    # A killed server leaves its file behind, and its port may since be someone else's. On Windows 0 is Ctrl-C.
    if sys.platform != "win32":
        os.kill(server["pid"], 0)
    token = os.environ.get("SKILLDESK_TOKEN", "").strip()
    return _post(server["host"], server["port"], path, body, token, SERVER_SECONDS)


def _post(host: str, port: int, path: str, body: Mapping[str, object], token: str, seconds: float) -> dict[str, Any]:
    import socket

    data = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.0\r\n"
        "Host: localhost\r\n"
        "Content-Type: application/json\r\n"
        f"Content-Length: {len(data)}\r\n"
        f"Authorization: Bearer {token}\r\n\r\n"
    )
    # As text, the name would load a codec.
    with socket.create_connection((host.encode(), port), seconds) as connection:  # type: ignore[arg-type]
        connection.sendall(head.encode() + data)
        headers, _, reply = connection.makefile("rb").read(1024**2).partition(b"\r\n\r\n")
    status = int(headers.split()[1])
    if status != 200:
        raise Refused(status)
    return dict(json.loads(reply))
