"""Starts Streamlit with safe settings in place of its defaults."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware

from skilldesk.daily.clock import Clock
from skilldesk.review_app.auth.round_trip import follow_round_trip
from skilldesk.review_app.auth.secret_link import RequireLink, SecretLink
from skilldesk.review_app.frame import draw_app
from skilldesk.store.desk import Desk


def run_app(
    desk: Desk, clock: Clock, sign_in: dict[str, Any], link: SecretLink | None, on_listening: Callable[[], None]
) -> None:
    """Serves the app until the process is stopped."""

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
    middleware = [Middleware(BaseHTTPMiddleware, follow_round_trip)] if sign_in else []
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
            # Streamlit would collect all garbage after every run, which takes longer than drawing most pages.
            "runner.postScriptGC": False,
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
