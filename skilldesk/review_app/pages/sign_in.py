"""The sign-in screen, and the way back from the provider to the page that was asked for."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import Person
from skilldesk.review_app.auth import logins
from skilldesk.review_app.auth.logins import Login
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.desk import Desk

_WAY_BACK, _PROBLEM = "skilldesk_return", "skilldesk_problem"
_PROBLEMS = {
    "unreachable": "The sign-in provider did not answer. Try again; if it lasts, check signin.metadata_url.",
    "denied": "The provider did not sign you in: access was denied there.",
    "failed": "The provider's answer could not be used. Try again; if it lasts, check SKILLDESK_CLIENT_SECRET.",
}


async def keep_the_way_back(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """Streamlit returns everyone to the first page, and says nothing of a sign-in that failed."""
    response = await call_next(request)
    problem = ""
    if request.url.path == "/auth/login":
        came_from = urlsplit(request.headers.get("referer", ""))
        back = _on_this_site(f"{came_from.path}?{came_from.query}")
        if response.status_code >= 400:
            problem, response = "unreachable", RedirectResponse(back, 302)
        response.set_cookie(_WAY_BACK, back, max_age=900, httponly=True)
    elif request.url.path == "/oauth2callback":
        cookies = response.headers.getlist("set-cookie")
        is_in = any(cookie.startswith("_streamlit_user=") and "Max-Age=0" not in cookie for cookie in cookies)
        # With neither, this is the way back from signing out.
        if "error" in request.query_params or "code" in request.query_params:
            problem = "" if is_in else "denied" if "error" in request.query_params else "failed"
            response.headers["location"] = _on_this_site(request.cookies.get(_WAY_BACK, ""))
    else:
        return response
    response.set_cookie(_PROBLEM, problem, max_age=60 if problem else 0, httponly=True)
    return response


def _on_this_site(address: str) -> str:
    return "/" + address.lstrip("/\\").removesuffix("?") if address.isascii() and address.isprintable() else "/"


def signed_in(desk: Desk) -> tuple[Person, Login]:
    """Nothing past this is drawn for anyone who is neither a reviewer nor a viewer."""
    signin, login = desk.settings.signin, Login.of(st.user)
    if not st.user.get("is_logged_in") or not logins.is_current(desk.db, login):
        _invite(desk.settings.app.url)
        st.stop()
    cause = "is not a verified address. With Entra, add the optional claims email and xms_edov to the ID token."
    try:
        is_verified = logins.is_verified(desk.db, login, signin.metadata_url, st.user.tokens.get("access", ""))
    except SkilldeskError as error:
        is_verified, cause = False, f"could not be checked. {error}"
    person = Person(login.email or "This account", signed_in=True, verified=is_verified)
    if not person.role(signin):
        cause = "is in neither signin.reviewers nor signin.viewers." if is_verified else cause
        draw("empty", "No access", f"{person.name} {cause}")
        sign_out_button(desk, login)
        st.stop()
    return person, login


def _invite(app_url: str) -> None:
    draw("empty", "skilldesk", "Sign in to review your team's skills.")
    here, there = urlsplit(st.context.url or app_url), urlsplit(app_url)
    if here.netloc.lower() != there.netloc.lower().removesuffix(":443" if there.scheme == "https" else ":80"):
        draw("note", f"Sign-in works only at {app_url}, the address that the provider returns to.", "warning")
        st.link_button("Go there", app_url, type="primary")
        return
    if problem := _PROBLEMS.get(st.context.cookies.get(_PROBLEM, "")):
        draw("note", problem, "alarm")
    st.button("Sign in", on_click=st.login, type="primary")


def sign_out_button(desk: Desk, login: Login) -> None:
    def sign_out() -> None:
        logins.end(desk.db, login)
        st.logout()

    st.button("Sign out", on_click=sign_out, type="tertiary")
