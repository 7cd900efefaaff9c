"""Carries two things through a visit to the sign-in provider: the page to return to, and why the visit failed.

Streamlit returns everyone to the first page, and says nothing of a sign-in that failed.
"""

from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

_RETURN_COOKIE = "skilldesk_return"
_RETURN_SECONDS = 900
_PROBLEM_COOKIE = "skilldesk_problem"
_PROBLEM_SECONDS = 60
_PROBLEMS = {
    "unreachable": "The sign-in provider did not answer. Try again; if it lasts, check signin.metadata_url.",
    "denied": "The provider did not sign you in: access was denied there.",
    "failed": "The provider's answer could not be used. Try again; if it lasts, check SKILLDESK_CLIENT_SECRET.",
}


def last_problem(cookies: Mapping[str, str]) -> str | None:
    return _PROBLEMS.get(cookies.get(_PROBLEM_COOKIE, ""))


async def follow_round_trip(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = await call_next(request)
    problem = ""
    if request.url.path == "/auth/login":
        came_from = urlsplit(request.headers.get("referer", ""))
        back = _on_this_site(f"{came_from.path}?{came_from.query}")
        if response.status_code >= 400:
            problem = "unreachable"
            response = RedirectResponse(back, 302)
        response.set_cookie(_RETURN_COOKIE, back, max_age=_RETURN_SECONDS, httponly=True)
    elif request.url.path == "/oauth2callback":
        was_denied = "error" in request.query_params
        # With neither, this is the way back from signing out.
        if was_denied or "code" in request.query_params:
            response.headers["location"] = _on_this_site(request.cookies.get(_RETURN_COOKIE, ""))
            if not _signs_in(response):
                problem = "denied" if was_denied else "failed"
    else:
        return response
    response.set_cookie(_PROBLEM_COOKIE, problem, max_age=_PROBLEM_SECONDS if problem else 0, httponly=True)
    return response


def _signs_in(response: Response) -> bool:
    cookies = response.headers.getlist("set-cookie")
    return any(cookie.startswith("_streamlit_user=") and "Max-Age=0" not in cookie for cookie in cookies)


def _on_this_site(address: str) -> str:
    if address.isascii() and address.isprintable():
        return "/" + address.lstrip("/\\").removesuffix("?")
    return "/"
