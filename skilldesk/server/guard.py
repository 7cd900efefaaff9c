"""Who may talk to the server, and how much they may send."""

import base64
from contextlib import suppress

from anyio import to_thread
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skilldesk.errors import DatabaseFailed
from skilldesk.export.client_wheel import CLIENT_FOLDER, client_path
from skilldesk.export.key import signing_secret
from skilldesk.export.visits import COOKIE_SECONDS, SIGN_IN_PATH
from skilldesk.network.origins import host_of, is_loopback
from skilldesk.protocol.check_in import HAS_NO_TOKEN
from skilldesk.protocol.tokens import RemovalNotice
from skilldesk.server.browsers import COOKIE, sign_in_page
from skilldesk.server.doorkeeper import Doorkeeper, Visitor

_LARGEST_BODY_BYTES = 1024**2
_ASKS_FOR_A_TOKEN = {"WWW-Authenticate": "Bearer", "Connection": "close"}


def _refusal(status: int, detail: str, headers: dict[str, str]) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, {"Connection": "close"} | headers)


class Guard:
    """Where no token is asked for, only this machine is answered, which also defeats DNS rebinding.

    A request that passes has its `Visitor` in its state, or None if it is for something that is open.
    """

    def __init__(self, app: ASGIApp, doorkeeper: Doorkeeper) -> None:
        self.app = app
        self.doorkeeper = doorkeeper

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        try:
            request.state.visitor = await self._visitor(request)
            refusal = await self._refusal_for(request, request.state.visitor)
        except DatabaseFailed:
            refusal = _refusal(503, "The database is not answering, so no token can be checked.", {})
        body = None if refusal else await _read_body(request.headers, receive)
        if body is None:
            too_large = _refusal(413, f"The body is over the limit of {_LARGEST_BODY_BYTES:,} bytes.", {})
            await (refusal or too_large)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    async def _visitor(self, request: Request) -> Visitor | None:
        visitor = None
        if token := _token_in(request.headers):
            visitor = await self.doorkeeper.by_token(token)
        # A cookie can only read, so no other site's page can act with it.
        elif request.method == "GET" and COOKIE in request.cookies:
            visitor = await self.doorkeeper.by_cookie(request.cookies[COOKIE], COOKIE_SECONDS)
        if not visitor and is_loopback(host_of(f"//{request.headers.get('host', '')}")):
            return await self.doorkeeper.anyone()
        return visitor

    async def _refusal_for(self, request: Request, visitor: Visitor | None) -> Response | None:
        path = request.scope["path"]
        origin = request.headers.get("origin")
        is_own_page = origin is None or origin.partition("://")[2] == request.headers.get("host")
        if not is_own_page and not is_loopback(host_of(origin or "")):
            return _refusal(403, "Requests from other sites' pages are refused.", {})
        if visitor and (not visitor.has_ended or path == "/departure"):
            return None
        if path == SIGN_IN_PATH or (path == "/health" and "authorization" not in request.headers):
            return None
        # The wheel's address is its credential, since uv can send no other.
        if path.startswith(f"/{CLIENT_FOLDER}/") and path == f"/{client_path(await self._secret())}":
            return None
        if (
            request.method == "GET"
            and "text/html" in request.headers.get("accept", "")
            and not await self.doorkeeper.anyone()
        ):
            return sign_in_page(self.doorkeeper.desk, path)
        if visitor:
            detail = f"The team has ended the access of {visitor.address} with this token."
            notice = RemovalNotice(detail=detail, token_sha256=visitor.subject).signed_with(await self._secret())
            return Response(notice, 401, _ASKS_FOR_A_TOKEN, "application/json")
        if await self.doorkeeper.anyone():
            detail = "Without SKILLDESK_TOKEN the server answers only to a loopback Host. Set it, and restart."
            return _refusal(403, detail, {HAS_NO_TOKEN: "1"})
        return _refusal(401, "Send your token, or the server's SKILLDESK_TOKEN, as a bearer token.", _ASKS_FOR_A_TOKEN)

    async def _secret(self) -> str:
        return await to_thread.run_sync(signing_secret, self.doorkeeper.desk.db)


def _token_in(headers: Headers) -> str:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        # A feed reader can send only a name and a password.
        with suppress(ValueError):
            return base64.b64decode(given).decode().partition(":")[2]
    return given.strip() if scheme.lower() == "bearer" else ""


async def _read_body(headers: Headers, receive: Receive) -> bytes | None:
    """Return None as soon as it is known to be too large."""
    body = bytearray()
    size = int(headers.get("content-length", 0))
    while size <= _LARGEST_BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        size = len(body)
        if size <= _LARGEST_BODY_BYTES and not message.get("more_body"):
            return bytes(body)
    return None
