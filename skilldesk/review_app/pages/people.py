"""The People page: a token for whoever has signed in, and for reviewers, everyone's."""

from functools import partial

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.fleet.people import PersonRow, issue_token, issued_to_others, list_people, remove_person
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.connecting import draw_line_to_connect
from skilldesk.review_app.widgets.controls import change_button, fields_side_by_side, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw

# Keys in the session's state.
_ADDRESS = "address for a token"
_OWN = "own token"
_ANOTHERS = "another's token"


def page(viewer: Viewer) -> None:
    if viewer.person.signed_in:
        draw("heading", "Your token")
        draw("soft", "“skilldesk connect” asks for it.")
        with side_by_side():
            st.button("Make me a token", "once-own-token", on_click=_issue, args=(viewer, _OWN))
            st.checkbox("End my other tokens, as when one is lost", key=f"ends {_OWN}")
        _draw_issued(_OWN)
    draw_line_to_connect(viewer)
    if viewer.is_reviewer:
        _draw_everyone(viewer)


def _issue(viewer: Viewer, place: str) -> None:
    address = viewer.person.name if place == _OWN else st.session_state[_ADDRESS]
    ends_others = st.session_state[f"ends {place}"]
    try:
        viewer.must_be_signed_in()
        st.session_state[place] = (address, issue_token(viewer.desk, viewer.person, address, ends_others=ends_others))
    except SkilldeskError as error:
        say(str(error), "alarm")
    if place == _OWN:
        st.session_state[f"ends {place}"] = False


def _draw_issued(place: str) -> None:
    # The container is always there, so that what follows keeps its own place on the page.
    with st.container():
        if issued := st.session_state.pop(place, None):
            address, token = issued
            draw("note", f"This is the token for {address}. Copy it now, since it is not shown again.", "good")
            st.code(token, None)


def _draw_everyone(viewer: Viewer) -> None:
    draw("heading", "Everyone")
    with st.form("token for another", border=False, clear_on_submit=True), fields_side_by_side():
        st.text_input("A teammate's address", key=_ADDRESS, max_chars=255, placeholder="ana@example.com")
        st.checkbox("End their other tokens", key=f"ends {_ANOTHERS}")
        st.form_submit_button("Issue a token", on_click=_issue, args=(viewer, _ANOTHERS), disabled=viewer.cannot_decide)
    _draw_issued(_ANOTHERS)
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
    if not person.removed_by:
        with st.popover("Remove the marked person"):
            detail = "Their tokens and their sign-in stop working, and their laptops remove the team's skills."
            draw("subject", person.address, detail)
            remove = partial(remove_person, viewer.desk, viewer.person, person.address)
            change_button(viewer, "Yes, remove", remove, f"Removed {person.address}.", f"once-remove-{person.address}")
    elif warning := issued_to_others(viewer.db, person.address):
        draw("note", warning, "warning")
