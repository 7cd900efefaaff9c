"""Who may talk to the server, and how much they may send."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skilldesk.export.client_wheel import CLIENT_FOLDER
from skilldesk.network.origins import host_of, is_loopback
from skilldesk.protocol.check_in import HAS_NO_TOKEN

_LARGEST_BODY_BYTES = 1024**2


def _refusal(status: int, detail: str, headers: dict[str, str]) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, {"Connection": "close"} | headers)


def _is_for_the_client(scope: Scope) -> bool:
    """The wheel's address is its credential, and nothing else is served from that folder."""
    return bool(scope["method"] in ("GET", "HEAD") and scope["path"].startswith(f"/{CLIENT_FOLDER}/"))


class Guard:
    """Without a token, only pages and programs on this machine are answered, which also defeats DNS rebinding."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        if refusal := self._refusal_for(headers, _is_for_the_client(scope)):
            await refusal(scope, receive, send)
            return
        body = await _read_body(headers, receive)
        if body is None:
            await _refusal(413, f"The body is over the limit of {_LARGEST_BODY_BYTES:,} bytes.", {})(
                scope, receive, send
            )
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    def _refusal_for(self, headers: Headers, is_open: bool) -> JSONResponse | None:
        host = headers.get("host", "")
        origin = headers.get("origin")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())
        if self.token and not (has_token or is_open):
            return _refusal(401, "Send the server's SKILLDESK_TOKEN as a bearer token.", {"WWW-Authenticate": "Bearer"})
        if not self.token and not is_loopback(host_of(f"//{host}")):
            detail = "Without SKILLDESK_TOKEN the server answers only to a loopback Host. Set it, and restart."
            return _refusal(403, detail, {HAS_NO_TOKEN: "1"})
        if origin is not None and origin.partition("://")[2] != host and not is_loopback(host_of(origin)):
            return _refusal(403, "Requests from other sites' pages are refused.", {})
        return None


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
