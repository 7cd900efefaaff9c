"""Starting Streamlit with safe settings in place of its defaults."""

import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from skilldesk.daily.clock import Clock
from skilldesk.errors import SkilldeskError
from skilldesk.review_app.auth.secret_link import RequireLink, SecretLink, home_secret
from skilldesk.settings.keys import secret
from skilldesk.skills.files import sha256
from skilldesk.store.desk import Desk


def sign_in_secrets(desk: Desk) -> dict[str, Any]:
    """Empty when sign-in is not set up. Half of a set-up is refused, so that it never leaves the app open."""
    signin, app = desk.settings.signin, desk.settings.app
    if not any(signin.model_dump().values()):
        return {}
    needed = {
        "signin.metadata_url": signin.metadata_url,
        "signin.client_id": signin.client_id,
        "signin.reviewers": signin.reviewers,
        "app.url": app.url,
        "SKILLDESK_CLIENT_SECRET": secret("SKILLDESK_CLIENT_SECRET"),
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise SkilldeskError(f"Sign-in also needs {' and '.join(missing)}. See docs/team.md.")
    auth = {
        "redirect_uri": f"{app.url}/oauth2callback",
        # Another provider, client or client secret signs everyone out.
        "cookie_secret": sha256(ascii([home_secret(desk.home), needed | {"signin.reviewers": ""}]).encode()),
        # For a provider that tells whether an address is verified only when asked.
        "expose_tokens": "access",
        "client_id": signin.client_id,
        "client_secret": secret("SKILLDESK_CLIENT_SECRET"),
        "server_metadata_url": signin.metadata_url,
    }
    return {"auth": auth}


def can_open_browser() -> bool:
    """Only for a person at this machine's screen. With no display, a text browser would take over the terminal."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def run(
    desk: Desk, clock: Clock, sign_in: dict[str, Any], link: SecretLink | None, on_listening: Callable[[], None]
) -> None:
    from urllib.parse import urlsplit

    import streamlit as st
    from starlette.middleware import Middleware
    from starlette.middleware.base import BaseHTTPMiddleware

    from skilldesk.review_app.frame import draw_app
    from skilldesk.review_app.pages.sign_in import keep_the_way_back

    def main() -> None:
        draw_app(desk, clock, needs_sign_in=bool(sign_in))

    @asynccontextmanager
    async def lifespan(server: object) -> AsyncIterator[None]:
        # Streamlit has its socket listening by now, so a browser that comes at once only waits.
        async with clock.lifespan(server):
            on_listening()
            yield

    app = desk.settings.app
    hosts = {"localhost", "127.0.0.1", "[::1]", urlsplit(app.url).hostname or app.host}
    middleware = [Middleware(BaseHTTPMiddleware, keep_the_way_back)] if sign_in else []
    if link:
        middleware.append(Middleware(RequireLink, link))
    st.App(main, secrets=sign_in, middleware=middleware, lifespan=lifespan).run(
        config={
            "server.address": app.host,
            "server.port": app.port,
            "server.allowedHosts": sorted(hosts),
            "server.headless": True,
            "server.enableAgentApi": False,
            "server.enableCORS": True,
            "server.enableXsrfProtection": True,
            "server.fileWatcherType": "none",
            "browser.gatherUsageStats": False,
            "client.showErrorDetails": "none",
            "client.showErrorLinks": False,
            "client.toolbarMode": "viewer",
            # A table's CSV download would hand a spreadsheet other people's text as formulas.
            "client.disableDataExport": True,
            "logger.level": "error",
            "logger.hideWelcomeMessage": True,
            "theme.baseFontSize": 15,
            "theme.light.primaryColor": "#1a6b62",
            "theme.dark.primaryColor": "#1f7d72",
            # static/style.css paints its sticky bar in these.
            "theme.light.backgroundColor": "#ffffff",
            "theme.dark.backgroundColor": "#171614",
        }
    )
