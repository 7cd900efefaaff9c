"""Wants: what the team needs and the register cannot do yet."""

import streamlit as st

from skilldesk.queue import wants
from skilldesk.review_app.drawing import chosen_row
from skilldesk.review_app.viewer import Viewer


def tab(viewer: Viewer) -> None:
    desk = viewer.desk
    with (
        st.form("add want", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("What the register cannot do yet", key="new want", placeholder="post to Mastodon")
        adding = (lambda: wants.add_want(desk.db, st.session_state["new want"]), "Saved. The next runs search for it.")
        st.form_submit_button("Want it", on_click=viewer.change, args=adding, disabled=viewer.cannot_decide)
    if rows := wants.list_wants(desk.db):
        text = chosen_row(rows, {"Want": "text", "Met by": "met_by"}, "id").text
        removing = (lambda: wants.remove_want(desk.db, text), f"Removed the want “{text}”.")
        st.button("Remove", key="once-remove", on_click=viewer.change, args=removing, disabled=viewer.cannot_decide)
