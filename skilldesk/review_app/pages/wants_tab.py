"""Wants: what the team needs and the register cannot do yet."""

import streamlit as st

from skilldesk.profile import wants
from skilldesk.registry.publish import local_router, publish
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import chosen_row, draw, plain


def tab(viewer: Viewer) -> None:
    desk = viewer.desk
    with (
        st.form("add want", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("What the register cannot do yet", key="new want", placeholder="post to Mastodon")
        adding = (lambda: wants.add_want(desk.db, st.session_state["new want"]), saved(viewer))
        st.form_submit_button("Want it", on_click=viewer.change, args=adding, disabled=viewer.cannot_decide)
    publish(desk)
    if rows := wants.want_rows(desk.db, router := local_router(desk)):
        want = chosen_row(rows, {"Want": "text", "Met by": "met_by", "May be met by": "may_be_met_by"}, "id")
        _actions(viewer, want, [entry.name for entry in router.index.entries])


def saved(viewer: Viewer) -> str:
    searches = viewer.clock.search and viewer.desk.settings.github.search
    return f"Saved. It lifts what may meet it{', and the next runs search for it' * searches}."


def _actions(viewer: Viewer, want: wants.WantRow, entries: list[str]) -> None:
    db = viewer.desk.db
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if entries and not want.met_by:
            likely = entries.index(want.may_be_met_by) if want.may_be_met_by else None
            entry = st.selectbox("The entry that meets it", entries, likely, format_func=plain, key=f"meets-{want.id}")
            closing = (lambda: wants.close_want(db, want.text, entry or ""), f"Closed the want “{want.text}”.")
            st.button("It is met", on_click=viewer.change, args=closing, disabled=viewer.cannot_decide or not entry)
        removing = (lambda: wants.remove_want(db, want.text), f"Removed the want “{want.text}”.")
        st.button("Remove", key="once-remove", on_click=viewer.change, args=removing, disabled=viewer.cannot_decide)
        draw("links", [Link("See what waits for it", to("Queue", q=want.text))])
