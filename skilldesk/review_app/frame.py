"""What surrounds every page: sign-in, navigation, messages and the confirmation dialog."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Literal

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from skilldesk.daily.clock import Clock
from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import local_user
from skilldesk.review_app.dialogs import confirming
from skilldesk.review_app.dialogs.undo import undo_last_button
from skilldesk.review_app.pages import (
    approvals,
    audit,
    log,
    people,
    queue,
    register,
    review,
    runs,
    sign_in,
    sources,
    try_request,
    updates,
)
from skilldesk.review_app.pages.team import page as team
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.desk import Desk

# The day's pages, in the day's order; then a menu of those that are needed now and then. A title names its page.
_MENUS = {
    "": {"Review": review.page, "Queue": queue.page, "Register": register.page, "Team": team.page},
    "More": {
        "Updates": updates.page,
        "Approvals": approvals.page,
        "Try": try_request.page,
        "Sources": sources.page,
        "Runs": runs.page,
        "Decisions": log.page,
        "Audit": audit.page,
        "People": people.page,
    },
}


@cache
def _static(pattern: str) -> str:
    paths = sorted(Path(__file__).with_name("static").glob(pattern))
    return "\n".join(path.read_text("utf-8") for path in paths)


def draw_app(desk: Desk, clock: Clock, *, needs_sign_in: bool) -> None:
    st.set_page_config("skilldesk", _static("icon.svg"), "wide")
    st.logo(_static("logo.svg"))
    st.html(f"<style>{_static('*.css')}</style>")
    with st.container(key="unseen"):
        st.html(f"<script>{_static('*.js')}</script>", unsafe_allow_javascript=True)
    person, login = sign_in.require_sign_in(desk) if needs_sign_in else (local_user(), None)
    viewer = Viewer(desk, clock, person, login)
    _draw_page(viewer)
    if login:
        with side_by_side():
            draw("soft", f"Signed in as {person.name}, a {person.role(desk.settings.signin)}.")
            sign_in.sign_out_button(desk, login)


def _draw_page(viewer: Viewer) -> None:
    menus = {menu: [_page(viewer, title, pages[title]) for title in pages] for menu, pages in _MENUS.items()}
    current = st.navigation(menus, position="top")
    confirming.finish(viewer)
    _draw_message()
    with st.container(key="keys", horizontal=True, gap="xsmall", width="content"):
        undo_last_button(viewer, shows_candidate=current.title == "Review")
        draw("keys")
    try:
        with st.container():
            # The menu shows only the names of the day's pages.
            if current.title not in _MENUS[""]:
                draw("title", current.title)
            current.run()
        confirming.draw_dialog(viewer)
    except SkilldeskError as error:
        draw("note", str(error), "alarm")


def _page(viewer: Viewer, title: str, draw_page: Callable[[Viewer], None]) -> StreamlitPage:
    is_hidden = title == "Approvals" and not viewer.person.signed_in
    visibility: Literal["hidden", "visible"] = "hidden" if is_hidden else "visible"
    return st.Page(partial(draw_page, viewer), title=title, url_path=title.lower(), visibility=visibility)


def _draw_message() -> None:
    message = st.session_state.pop("message", None)
    st.session_state["message shown"] = message
    with st.container(key="message", width="content"):
        if message:
            draw("message", *message)
