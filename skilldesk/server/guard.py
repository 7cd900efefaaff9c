"""Who may talk to the server, and how much they may send."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skilldesk.network.origins import host_of, is_loopback
from skilldesk.protocol.check_in import HAS_NO_TOKEN

LARGEST_BODY = 1024**2


class Guard:
    """Without a token, only pages and programs on this machine are answered, which also defeats DNS rebinding."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())):
            return 401, "Send the server's SKILLDESK_TOKEN as a bearer token."
        if not self.token and not is_loopback(host_of(f"//{host}")):
            return 403, "Without SKILLDESK_TOKEN the server answers only to a loopback Host. Set it, and restart."
        if origin is not None and origin.partition("://")[2] != host and not is_loopback(host_of(origin)):
            return 403, "Requests from other sites' pages are refused."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers, body = Headers(scope=scope), bytearray()
        refusal, size, more = self._refusal(headers), int(headers.get("content-length", 0)), True
        while not refusal and more and size <= LARGEST_BODY:
            message = await receive()
            body += message.get("body", b"")
            size, more = len(body), message.get("more_body", False)
        if size > LARGEST_BODY and not refusal:
            refusal = 413, f"The body is over the limit of {LARGEST_BODY:,} bytes."
        if refusal:
            extra = {"Connection": "close"} | ({"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else {})
            if not self.token and refusal[0] == 403:
                extra[HAS_NO_TOKEN] = "1"
            return await JSONResponse({"detail": refusal[1]}, refusal[0], extra)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)
