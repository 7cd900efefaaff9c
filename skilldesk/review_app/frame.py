"""What surrounds every page: sign-in, navigation, messages and the confirmation dialog."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from skilldesk.daily.clock import Clock
from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import local_user
from skilldesk.review_app import confirming, queue_page, register_page, review_page, runs_page, sign_in, try_page
from skilldesk.review_app.drawing import draw
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.desk import Desk

_STATIC = Path(__file__).with_name("static")
_PAGES: dict[str, Callable[[Viewer], None]] = {
    "Review": review_page.page,
    "Queue": queue_page.page,
    "Register": register_page.page,
    "Try": try_page.page,
    "Runs": runs_page.page,
}


def draw_app(desk: Desk, clock: Clock, *, needs_sign_in: bool) -> None:
    st.set_page_config("skilldesk", (_STATIC / "icon.svg").read_text("utf-8"), "wide")
    st.logo((_STATIC / "logo.svg").read_text("utf-8"))
    st.html(_STATIC / "style.css")
    with st.container(key="unseen"):
        st.html(f"<script>{(_STATIC / 'keys.js').read_text('utf-8')}</script>", unsafe_allow_javascript=True)
    person, login = sign_in.signed_in(desk) if needs_sign_in else (local_user(), None)
    viewer = Viewer(desk, clock, person, login)
    for title, page in _PAGES.items():
        viewer.pages[title] = st.Page(partial(page, viewer), title=title, url_path=title.lower())
    current = st.navigation(list(viewer.pages.values()), position="top")
    confirming.finish(viewer)
    message = st.session_state.pop("message", None)
    draw("message", *message) if message else st.empty()
    try:
        with st.container():
            current.run()
        confirming.draw_dialog(viewer)
    except SkilldeskError as error:
        draw("note", str(error), "alarm")
    if login:
        with st.container(horizontal=True, vertical_alignment="center"):
            draw("soft", f"Signed in as {viewer.person.name}, a {viewer.person.role(desk.settings.signin)}.")
            sign_in.sign_out_button(desk, login)
