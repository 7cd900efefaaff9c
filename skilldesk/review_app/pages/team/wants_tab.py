"""Wants: what the team needs and the register cannot do yet."""

from functools import partial

import streamlit as st

from skilldesk.profile import wants
from skilldesk.registry.publish import local_router, publish
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import change_button, change_form, fields_side_by_side
from skilldesk.review_app.widgets.drawing import chosen_panel, chosen_row, draw, plain


def tab(viewer: Viewer) -> None:
    def add() -> None:
        wants.add_want(viewer.db, st.session_state["new want"])

    with change_form(viewer, "Want it", add, saved(viewer), clears=True):
        st.text_input("What the register cannot do yet", key="new want", placeholder="post to Mastodon")
    publish(viewer.desk)
    router = local_router(viewer.desk)
    rows = wants.want_rows(viewer.db, router)
    if rows and (
        want := chosen_row(rows, {"Want": "text", "Met by": "met_by", "May be met by": "may_be_met_by"}, "id")
    ):
        _draw_buttons(viewer, want, [entry.name for entry in router.index.entries])


def saved(viewer: Viewer) -> str:
    """Returns the message that follows a new want."""
    if viewer.clock.search and viewer.desk.settings.github.search:
        return "Saved. It lifts what may meet it, and the next runs search for it."
    return "Saved. It lifts what may meet it."


def _draw_buttons(viewer: Viewer, want: wants.WantRow, entries: list[str]) -> None:
    with chosen_panel(), fields_side_by_side():
        if entries and not want.met_by:
            likely = entries.index(want.may_be_met_by) if want.may_be_met_by else None
            entry = st.selectbox("The entry that meets it", entries, likely, format_func=plain, key=f"meets-{want.id}")
            close = partial(wants.close_want, viewer.db, want.text, entry or "")
            change_button(viewer, "It is met", close, f"Closed the want “{want.text}”.", enabled=bool(entry))
        remove = partial(wants.remove_want, viewer.db, want.text)
        change_button(viewer, "Remove", remove, f"Removed the want “{want.text}”.", "remove")
        draw("links", [Link("See what waits for it", to("Queue", q=want.text))])
