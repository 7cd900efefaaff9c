"""The People page: a token for whoever has signed in, and for reviewers, everyone's."""

from functools import partial

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.fleet.people import PersonRow, issue_token, issued_to_others, list_people, remove_person
from skilldesk.review_app.address import parameter
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.connecting import draw_line_to_connect
from skilldesk.review_app.widgets.controls import change_button, fields_side_by_side, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw

# Keys in the session's state.
_ADDRESS = "address for a token"
_ISSUED = "issued token"


def page(viewer: Viewer) -> None:
    if viewer.person.signed_in:
        draw("heading", "Your token")
        draw("soft", "Make one for each laptop. “skilldesk connect” asks for it.")
        st.button("Make me a token", "once-own-token", on_click=_issue, args=(viewer, viewer.person.name))
    # The place is always there, so that what follows keeps its own on the page.
    with st.container():
        if issued := st.session_state.pop(_ISSUED, None):
            address, token = issued
            draw("note", f"This is the token for {address}. Copy it now, since it is not shown again.", "good")
            st.code(token, None)
    draw_line_to_connect(viewer)
    if viewer.is_reviewer:
        _draw_everyone(viewer)


def _issue(viewer: Viewer, address: str = "") -> None:
    address = address or st.session_state[_ADDRESS]
    try:
        viewer.must_be_signed_in()
        st.session_state[_ISSUED] = (address, issue_token(viewer.desk, viewer.person, address))
    except SkilldeskError as error:
        say(str(error), "alarm")


def _draw_everyone(viewer: Viewer) -> None:
    draw("heading", "Everyone")
    with st.form("token for another", border=False, clear_on_submit=True), fields_side_by_side():
        st.text_input("A teammate's address", key=_ADDRESS, max_chars=255, placeholder="ana@example.com")
        st.form_submit_button("Issue a token", on_click=_issue, args=(viewer,), disabled=viewer.cannot_decide)
    people = list_people(viewer.desk)
    if not people:
        draw("soft", "Nobody has a token of their own. Once somebody has, the server asks everyone for one.")
        return
    columns: Columns[PersonRow] = {
        "Address": "address",
        "Role": lambda row: f"removed by {row.removed_by}" if row.removed_by else row.role,
        "Tokens": "tokens",
        "Laptops": "laptops",
        "Last sync": lambda row: viewer.time(row.last_sync) if row.last_sync else "–",
    }
    person = chosen_row(people, columns, "address", 25)
    if parameter("address") != person.address:
        draw("soft", "Choose a person to remove them.")
    elif not person.removed_by:
        with side_by_side():
            remove = partial(remove_person, viewer.desk, viewer.person, person.address)
            change_button(viewer, "Remove the marked person", remove, f"Removed {person.address}.", "once-remove")
            draw("soft", "Their tokens and their sign-in stop working, and their laptops remove the team's skills.")
    if person.removed_by and (warning := issued_to_others(viewer.db, person.address)):
        draw("note", warning, "warning")
