"""The Queue page: every candidate, searched, filtered and rejected in bulk."""

from functools import partial

import streamlit as st

from skilldesk.queue.listing import Filter, search
from skilldesk.queue.rows import CandidateRow
from skilldesk.registry.decide import Seen
from skilldesk.review_app import decisions
from skilldesk.review_app.confirming import decision_button
from skilldesk.review_app.drawing import draw, table
from skilldesk.review_app.viewer import Viewer
from skilldesk.skills.files import sha256
from skilldesk.skills.text import counted
from skilldesk.store.vocabulary import OPEN_STATES, State

_PAGE = 200
_COLUMNS = {
    "Judge" if name == "judged_by" else name.capitalize(): name
    for name in ("id", "name", "quality", "freshness", "judged_by", "alarms", "state", "source", "description")
}


def page(viewer: Viewer) -> None:
    words, states, quality, alarms = st.columns([4, 3, 2, 1.5], vertical_alignment="bottom")
    wanted = Filter(
        words.text_input("Search", placeholder="Name, description, source or path", live="300ms"),
        states.multiselect("State", list(State), [State.WAITING], placeholder="Any"),
        alarms.toggle("Alarms only"),
        quality.number_input("Quality at most", 0, 100, 100, 5),
    )
    number = st.session_state.get(pages_key := f"queue-page-{sha256(repr(wanted).encode(errors='replace'))}", 1)
    rows, total = search(viewer.desk.db, wanted, number - 1, _PAGE)
    if total and not rows:
        number = st.session_state[pages_key] = -(-total // _PAGE)
        rows, total = search(viewer.desk.db, wanted, number - 1, _PAGE)
    if not total:
        return draw("empty", "Nothing matches", "Try fewer words or another state.")
    bar = st.container(horizontal=True, vertical_alignment="center")
    # A selection is by position, so it must not outlive the rows that it was made on.
    shown = sha256(repr([(row.id, row.state) for row in rows]).encode())
    selection = table(rows, _COLUMNS, 17, on_select="rerun", key=f"queue-{shown}")
    with bar:
        _actions(viewer, rows, [rows[position] for position in selection])
        draw("soft", f"{counted(total, 'candidate')}, best first. Tick rows to open one or reject several.")
    if total > _PAGE:
        st.pagination(-(-total // _PAGE), key=pages_key)
    return None


def _actions(viewer: Viewer, rows: list[CandidateRow], ticked: list[CandidateRow]) -> None:
    if st.button("Open", disabled=len(ticked) != 1):
        viewer.open_candidate(ticked[0].id)
    for label, chosen in (("Reject the ticked", ticked), ("Reject this page", rows)):
        still_open = [row for row in chosen if row.state in OPEN_STATES]
        pending = partial(
            decisions.rejecting,
            viewer,
            [Seen.of(row) for row in still_open],
            counted(len(still_open), "candidate"),
            ", ".join(row.name for row in still_open),
        )
        decision_button(viewer, label, pending, possible=bool(still_open))
