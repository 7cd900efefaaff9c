"""What surrounds every page: sign-in, navigation, messages and the confirmation dialog."""

from functools import cache, partial
from pathlib import Path

import streamlit as st

from skilldesk.daily.clock import Clock
from skilldesk.errors import SkilldeskError
from skilldesk.registry.people import local_user
from skilldesk.review_app.dialogs import confirming
from skilldesk.review_app.dialogs.undo import undo_button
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
from skilldesk.review_app.widgets import arrivals, first_steps
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision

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
    menus = {}
    for menu, pages in _MENUS.items():
        menus[menu] = [st.Page(partial(pages[title], viewer), title=title, url_path=title.lower()) for title in pages]
    current = st.navigation(menus, position="top")
    decided = confirming.finish(viewer)
    _draw_message(viewer, decided, is_reviewing=current.title == "Review")
    with st.container(key="keys"):
        draw("keys")
    try:
        # Filled last, since the page may complete a step.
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


def _draw_message(viewer: Viewer, decided: list[Decision], *, is_reviewing: bool) -> None:
    """Whatever page a decision was made on, its Undo stands beside the message about it."""
    with st.container(key="message", horizontal=True, vertical_alignment="center", width="content"):
        if message := st.session_state.pop("message", None):
            draw("message", *message)
        if decided and not decided[0].undoes:
            undo_button(viewer, decided, key="undo-that", shortcut="U", shows_candidate=is_reviewing)
