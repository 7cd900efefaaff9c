"""The screens for someone who has not signed in, or who may not use this desk."""

from urllib.parse import urlsplit

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import Person, is_removed
from skilldesk.review_app.auth import logins
from skilldesk.review_app.auth.logins import Login
from skilldesk.review_app.auth.round_trip import last_problem
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.desk import Desk


def require_sign_in(desk: Desk) -> tuple[Person, Login]:
    """Stops the page for anyone who is neither a reviewer nor a viewer."""
    signin = desk.settings.signin
    login = Login.of(st.user)
    if not st.user.get("is_logged_in") or not logins.is_current(desk.db, login):
        _invite(desk.settings.app.url)
        st.stop()
    cause = "is not a verified address. With Entra, add the optional claims email and xms_edov to the ID token."
    try:
        is_verified = logins.is_verified(desk.db, login, signin.metadata_url, st.user.tokens.get("access", ""))
    except SkilldeskError as error:
        is_verified = False
        cause = f"could not be checked. {error}"
    person = Person(login.email or "This account", signed_in=True, verified=is_verified)
    with desk.db.read() as session:
        has_left = is_removed(session, person.name)
    if has_left or not person.role(signin):
        if is_verified:
            cause = "has been removed." if has_left else "is in neither signin.reviewers nor signin.viewers."
        draw("empty", "No access", f"{person.name} {cause}")
        sign_out_button(desk, login)
        st.stop()
    return person, login


def _invite(app_url: str) -> None:
    draw("empty", "skilldesk", "Sign in to review your team's skills.")
    opened = urlsplit(st.context.url or app_url)
    expected = urlsplit(app_url)
    default_port = ":443" if expected.scheme == "https" else ":80"
    if opened.netloc.lower() != expected.netloc.lower().removesuffix(default_port):
        draw("note", f"Sign-in works only at {app_url}, the address that the provider returns to.", "warning")
        st.link_button("Go there", app_url, type="primary")
        return
    if problem := last_problem(st.context.cookies):
        draw("note", problem, "alarm")
    st.button("Sign in", on_click=st.login, type="primary")


def sign_out_button(desk: Desk, login: Login) -> None:
    def sign_out() -> None:
        logins.end(desk.db, login)
        st.logout()

    st.button("Sign out", on_click=sign_out, type="tertiary")
