"""Letting a teammate's browser in to the catalogue, the changelog and the feed."""

from urllib.parse import parse_qs

from anyio import to_thread
from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from skilldesk.export.key import signing_secret
from skilldesk.export.pages import sign_in_form
from skilldesk.export.visits import COOKIE_SECONDS, LINK_SECONDS, SIGN_IN_PATH, pass_for
from skilldesk.server.doorkeeper import Doorkeeper, Visitor
from skilldesk.store.desk import Desk

COOKIE = "skilldesk-visit"
# Where a browser may be sent afterwards.
_PAGES = ("/", "/changelog.html", "/feed.xml")
_HEADERS = {"WWW-Authenticate": "Bearer", "Cache-Control": "no-store", "X-Frame-Options": "DENY"}


def sign_in_page(desk: Desk, wanted: str, problem: str = "") -> Response:
    app_url = desk.settings.app.url if desk.settings.signin.metadata_url else ""
    return HTMLResponse(sign_in_form(wanted if wanted in _PAGES else "/", app_url, problem), 401, _HEADERS)


def browser_routes(doorkeeper: Doorkeeper) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    desk = doorkeeper.desk

    async def let_in(visitor: Visitor | None, wanted: str, request: Request, problem: str) -> Response:
        if not visitor or visitor.has_ended:
            return sign_in_page(desk, wanted, problem)
        response = RedirectResponse(wanted if wanted in _PAGES else "/", 303)
        cookie = pass_for(visitor.subject, await to_thread.run_sync(signing_secret, desk.db), COOKIE_SECONDS)
        is_secure = request.url.scheme == "https" or desk.settings.server.url.startswith("https://")
        response.set_cookie(COOKIE, cookie, COOKIE_SECONDS, secure=is_secure, httponly=True, samesite="lax")
        return response

    @routes.get(SIGN_IN_PATH)
    async def from_the_app(request: Request, visit: str = "") -> Response:
        visitor = await doorkeeper.by_cookie(visit, LINK_SECONDS)
        return await let_in(visitor, "/", request, "That link has expired." if visit else "")

    @routes.post(SIGN_IN_PATH)
    async def with_a_token(request: Request) -> Response:
        form = {name: values[0] for name, values in parse_qs((await request.body()).decode(errors="replace")).items()}
        visitor = await doorkeeper.by_token(form.get("token", "").strip())
        return await let_in(visitor, form.get("next", "/"), request, "That token is not known, or has ended.")

    return routes
