"""Without sign-in, the app lets in only a browser that has opened the link which `up` prints.

Every user of a machine can reach its loopback ports, and would otherwise decide under the curator's name.
"""

import hmac
import secrets
from urllib.parse import quote, urlencode, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from skilldesk.home import Home
from skilldesk.skills.files import sha256

_PARAMETER = "token"
# The longest that browsers keep a cookie.
_COOKIE_SECONDS = 400 * 86400
# It says only that the app is running.
_HEALTH = "/_stcore/health"
_HOW_TO_GET_IN = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>skilldesk</title>
<main style="font: 1.1rem/1.5 sans-serif; max-width: 36rem; margin: 4rem auto; padding: 0 1rem">
<h1>Open the link that <code>skilldesk up</code> printed</h1>
<p>It holds a secret that keeps this machine's other users out. Each browser needs it once.</p>
<p>Look for “Review at” in the terminal where skilldesk runs, or in its service's log. If that is gone, stop skilldesk
and run <code>skilldesk up</code> again, which prints the same link.</p>
</main>
</html>"""


def home_secret(home: Home) -> str:
    """The secret is made once. Deleting its file shuts every browser out from the next start."""
    if not home.cookie_secret.exists() or not home.cookie_secret.read_text("ascii"):
        home.cookie_secret.touch(0o600)
        home.cookie_secret.write_text(secrets.token_hex(32), "ascii")
    return home.cookie_secret.read_text("ascii")


class SecretLink:
    def __init__(self, home: Home, address: str) -> None:
        self.address = address
        self._secret = hmac.new(home_secret(home).encode(), b"link", "sha256").hexdigest()[:32]
        self._single_use = ""
        # A browser shares a host's cookies among its ports, so each desk needs a name of its own.
        self._cookie = f"skilldesk_{sha256(self._secret.encode())[:8]}"

    @property
    def url(self) -> str:
        return f"{self.address}/?{_PARAMETER}={self._secret}"

    def single_use_url(self) -> str:
        """This one is for a browser's command line, which other users can read for as long as the browser runs."""
        self._single_use = secrets.token_hex(16)
        return f"{self.address}/?{_PARAMETER}={self._single_use}"

    def has_cookie(self, connection: HTTPConnection) -> bool:
        return _same(connection.cookies.get(self._cookie, ""), self._secret)

    def redeem(self, request: HTTPConnection) -> Response:
        """Sends the browser on to the same address without the secret, and with a cookie if the secret was right."""
        path = quote(request.url.path.lstrip("/\\"))
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != _PARAMETER])
        response = RedirectResponse(f"/{path}?{query}".removesuffix("?"), 303, {"Cache-Control": "no-store"})
        given = request.query_params[_PARAMETER]
        if _same(given, self._single_use):
            self._single_use = ""
        elif not _same(given, self._secret):
            return response
        is_secure = request.url.scheme == "https"
        response.set_cookie(self._cookie, self._secret, _COOKIE_SECONDS, secure=is_secure, httponly=True)
        return response


def _same(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class RequireLink:
    """Middleware in front of all Streamlit's routes, its websocket included."""

    def __init__(self, app: ASGIApp, link: SecretLink) -> None:
        self._app = app
        self._link = link

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._handler(scope)(scope, receive, send)

    def _handler(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self._app
        connection = HTTPConnection(scope)
        has_cookie = self._link.has_cookie(connection)
        if scope["type"] == "websocket":
            return self._app if has_cookie and self._is_from_own_page(connection) else WebSocketClose()
        if _PARAMETER in connection.query_params:
            return self._link.redeem(connection)
        if has_cookie or scope["path"] == _HEALTH:
            return self._app
        return HTMLResponse(_HOW_TO_GET_IN, 403, {"Cache-Control": "no-store"})

    def _is_from_own_page(self, connection: HTTPConnection) -> bool:
        """A page on another local port is sent with our cookie too, and Streamlit trusts every local origin."""
        origin = connection.headers.get("origin")
        own = (connection.headers.get("host"), urlsplit(self._link.address).netloc.lower())
        return not origin or origin.partition("://")[2] in own
