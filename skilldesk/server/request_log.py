"""A line on stderr for each request. It has no query, header or body, which is where tokens and prompts are."""

import re
import sys
import time
from urllib.parse import quote

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skilldesk.export.client_wheel import CLIENT_FOLDER
from skilldesk.protocol.tokens import PERSONAL_PREFIX
from skilldesk.store.tables import now

# The wheel's address, and a token that was typed into a browser's address bar.
_CREDENTIALS = re.compile(rf"(?<=^/{CLIENT_FOLDER}/)[^/]+|{PERSONAL_PREFIX}[0-9a-f]+(?!\w)")
_LONGEST_PATH = 200


def logging_requests(app: ASGIApp) -> ASGIApp:
    async def log_request(scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def log_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                _write(scope, message["status"], time.monotonic() - started)
            await send(message)

        await app(scope, receive, log_and_send)

    return log_request


def _write(scope: Scope, status: int, seconds: float) -> None:
    visitor = scope.get("state", {}).get("visitor")
    who = visitor.name if visitor else "-"
    address = scope["client"][0] if scope.get("client") else "-"
    path = quote(_CREDENTIALS.sub("_", scope["path"])[:_LONGEST_PATH], errors="replace")
    line = f"{now():%Y-%m-%dT%H:%M:%SZ} {quote(address, ':')} {who} {scope['method']} {path} {status} {seconds:.3f}s"
    print(line, file=sys.stderr, flush=True)
