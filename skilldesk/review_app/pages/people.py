"""The People page: a token for whoever has signed in, and for reviewers, everyone's."""

from functools import partial

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.fleet.laptops import warning_of_no_token
from skilldesk.fleet.people import (
    PersonRow,
    issue_token,
    list_people,
    remove_person,
    warning_of_issued_tokens,
    warning_of_return,
)
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.connecting import draw_line_to_connect
from skilldesk.review_app.widgets.controls import change_button, fields_side_by_side, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_panel, chosen_row, draw

# Keys in the session's state.
_ADDRESS = "address for a token"
_ENDS_OWN = "ends own tokens"
_ENDS_ANOTHERS = "ends another's tokens"
_OWN = "own token"
_ANOTHERS = "another's token"


def page(viewer: Viewer) -> None:
    if viewer.person.signed_in:
        draw("heading", "Your token")
        draw("soft", "“skilldesk connect” asks for it.")
        with side_by_side():
            st.button("Make me a token", "own-token", on_click=_issue_own, args=(viewer,))
            st.checkbox("End my other tokens and sign-ins, as when a laptop is lost", key=_ENDS_OWN)
        _draw_issued(_OWN)
        draw_line_to_connect(viewer)
    if viewer.is_reviewer:
        _draw_everyone(viewer)


def _issue_own(viewer: Viewer) -> None:
    _issue(viewer, _OWN, viewer.person.name, ends_others=st.session_state[_ENDS_OWN])
    st.session_state[_ENDS_OWN] = False


def _issue_anothers(viewer: Viewer) -> None:
    _issue(viewer, _ANOTHERS, st.session_state[_ADDRESS], ends_others=st.session_state[_ENDS_ANOTHERS])


def _issue(viewer: Viewer, place: str, address: str, *, ends_others: bool) -> None:
    login = viewer.login.id if viewer.login else ""
    try:
        viewer.must_be_signed_in()
        warning = warning_of_return(viewer.db, address)
        token = issue_token(viewer.desk, viewer.person, address, ends_others=ends_others, login=login)
    except SkilldeskError as error:
        say(str(error), "alarm")
    else:
        st.session_state[place] = (address, token)
        if warning:
            say(warning, "warning")


def _draw_issued(place: str) -> None:
    # The container is always there, so that what follows keeps its own place on the page.
    with st.container():
        if issued := st.session_state.pop(place, None):
            address, token = issued
            draw("note", f"This is the token for {address}. Copy it now, since it is not shown again.", "good")
            st.code(token, None)


def _draw_everyone(viewer: Viewer) -> None:
    draw("heading", "Everyone")
    with st.empty():
        if warning := warning_of_no_token(viewer.db, viewer.desk.settings.fleet):
            draw("note", warning, "warning")
    with st.form("token for another", border=False, clear_on_submit=True), fields_side_by_side():
        st.text_input("A teammate's address", key=_ADDRESS, max_chars=255, placeholder="ana@example.com")
        st.checkbox("End their other tokens", key=_ENDS_ANOTHERS)
        st.form_submit_button("Issue a token", on_click=_issue_anothers, args=(viewer,), disabled=viewer.cannot_decide)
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
    if person := chosen_row(people, columns, "address", 25):
        with chosen_panel():
            _draw_person(viewer, person)


def _draw_person(viewer: Viewer, person: PersonRow) -> None:
    if not person.removed_by:
        with st.popover("Remove the marked person"):
            detail = "Their tokens and their sign-in stop working, and their laptops remove the team's skills."
            draw("subject", person.address, detail)
            remove = partial(remove_person, viewer.desk, viewer.person, person.address)
            change_button(viewer, "Yes, remove", remove, f"Removed {person.address}.", f"remove-{person.address}")
    elif warning := warning_of_issued_tokens(viewer.db, person.address):
        draw("note", warning, "warning")
