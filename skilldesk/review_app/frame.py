"""What surrounds every page: sign-in, navigation, messages and the confirmation dialog."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import streamlit as st

from skilldesk.daily.clock import Clock
from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import local_user
from skilldesk.review_app.pages import log, queue, register, review, runs, sign_in, sources, team, try_request, updates
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import arrivals, confirming, decisions, first_steps
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.desk import Desk

# The day's pages, in the day's order; then a menu of those that are needed now and then.
_PAGES: dict[str, dict[str, Callable[[Viewer], None]]] = {
    "": {"Review": review.page, "Queue": queue.page, "Register": register.page, "Team": team.page},
    "More": {
        "Updates": updates.page,
        "Try": try_request.page,
        "Sources": sources.page,
        "Runs": runs.page,
        "Decisions": log.page,
    },
}


@cache
def _static(pattern: str) -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(Path(__file__).with_name("static").glob(pattern)))


def draw_app(desk: Desk, clock: Clock, *, needs_sign_in: bool) -> None:
    st.set_page_config("skilldesk", _static("icon.svg"), "wide")
    st.logo(_static("logo.svg"))
    st.html(f"<style>{_static('*.css')}</style>")
    with st.container(key="unseen"):
        st.html(f"<script>{_static('*.js')}</script>", unsafe_allow_javascript=True)
    person, login = sign_in.signed_in(desk) if needs_sign_in else (local_user(), None)
    viewer = Viewer(desk, clock, person, login)
    for pages in _PAGES.values():
        for title, page in pages.items():
            viewer.pages[title] = st.Page(partial(page, viewer), title=title, url_path=title.lower())
    menus = {menu: [viewer.pages[title] for title in pages] for menu, pages in _PAGES.items()}
    current = st.navigation(menus, position="top")
    confirming.finish(viewer)
    _message(viewer, is_reviewing=current.title == "Review")
    with st.container(key="keys"):
        draw("keys")
    try:
        # Filled last, since the page may take a step.
        steps = st.container()
        with st.container():
            if current.title in ("Review", "Register"):
                arrivals.draw_not_arrived(viewer)
        with st.container():
            current.run()
        with steps:
            first_steps.draw_steps(viewer)
        confirming.draw_dialog(viewer)
    except SkilldeskError as error:
        draw("note", str(error), "alarm")
    if login:
        with st.container(horizontal=True, vertical_alignment="center"):
            draw("soft", f"Signed in as {viewer.person.name}, a {viewer.person.role(desk.settings.signin)}.")
            sign_in.sign_out_button(desk, login)


def _message(viewer: Viewer, *, is_reviewing: bool) -> None:
    """Whatever page a decision is made on, its Undo is beside the word that it was made."""
    message, decided = st.session_state.pop("message", None), st.session_state.pop("just decided", None)
    with st.container(key="message", horizontal=True, vertical_alignment="center", width="content"):
        if message:
            draw("message", *message)
        if decided and not decided[0].undoes:
            undoing = partial(
                decisions.undoing, viewer, decided, decided[0].candidate_id or 0 if is_reviewing else None
            )
            confirming.decision_button(viewer, "Undo", undoing, key="undo-that", shortcut="U")
