"""The Queue page: every candidate, searched, filtered and rejected in bulk."""

from dataclasses import replace
from typing import Any

import streamlit as st

from skilldesk.queue.listing import Filter, search
from skilldesk.queue.rows import CandidateRow
from skilldesk.registry.decide import Seen
from skilldesk.review_app.address import Link, here, number_parameter, parameter, to
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.dialogs.set_aside import reject_all_dialog
from skilldesk.review_app.dialogs.undo import undo_last_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw, draw_pager, requested_start
from skilldesk.search.find import find
from skilldesk.store.desk import Desk
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.display import counted

_ROWS_A_PAGE = 100
# A search by meaning fits one page.
_MOST_FOUND = 50
_ANY_STATE = "any"


def page(viewer: Viewer) -> None:
    wanted = _draw_filters()
    rows, total = _find_rows(viewer.desk, wanted)
    # Only what is on this page can be ticked, whatever the address says.
    ticked = [row for row in rows if str(row.id) in parameter("ticked").split("-")]
    with side_by_side(gap="xsmall", key="actions"):
        _reject_button(viewer, "Reject the ticked", ticked)
        _reject_button(viewer, "Reject this page", rows)
        undo_last_button(viewer, shows_candidate=False)
        draw("soft", f"{counted(total, 'candidate')}, best first.")
    if total:
        draw("queue", rows, [row.id for row in ticked])
        start = requested_start("from", _ROWS_A_PAGE, total)
        draw_pager(start, _ROWS_A_PAGE, total, lambda first: here(**{"from": first}, ticked=""))
    else:
        links = [
            Link("Search every state", to("Queue", q=wanted.text, state=_ANY_STATE)),
            Link("Add a source", to("Sources")),
        ]
        draw("empty", "Nothing matches", "Try fewer words, or look further.", links)


def _find_rows(desk: Desk, wanted: Filter) -> tuple[list[CandidateRow], int]:
    """Returns the requested page of rows, or the last page if there are fewer, and how many match in all."""
    if wanted.text.strip() and not st.session_state["exact"]:
        rows = find(desk, wanted.text, _MOST_FOUND, replace(wanted, text=""))
        # Half a word, while it is being typed, is only found letter for letter.
        if rows:
            return rows, len(rows)
    rows, total = search(desk.db, wanted, number_parameter("from") // _ROWS_A_PAGE, _ROWS_A_PAGE)
    if total and not rows:
        return search(desk.db, wanted, (total - 1) // _ROWS_A_PAGE, _ROWS_A_PAGE)
    return rows, total


def _start_again() -> None:
    st.query_params.pop("from", None)
    st.query_params.pop("ticked", None)


def _draw_filters() -> Filter:
    bound: dict[str, Any] = {"bind": "query-params", "on_change": _start_again}
    filters = st.container(key="filters")
    words, exact, states, qualities, alarms = filters.columns([5, 2, 2, 2, 2], vertical_alignment="bottom")
    hint = "A name, a source, or what it should do"
    text = words.text_input("Search", placeholder=hint, live="300ms", key="q", **bound)
    exact.toggle("Exact words", key="exact", **bound)
    state = states.selectbox("State", [*map(str, State), _ANY_STATE], key="state", **bound)
    quality = qualities.number_input("Quality at most", 0, 100, value=100, step=5, key="quality", **bound)
    alarms_only = alarms.toggle("Alarms only", key="alarms", **bound)
    return Filter(text, [] if state == _ANY_STATE else [State(state)], alarms_only, quality)


def _reject_button(viewer: Viewer, label: str, rows: list[CandidateRow]) -> None:
    rows = [row for row in rows if row.state in OPEN_STATES]
    names = ", ".join(row.name for row in rows)
    dialog = reject_all_dialog(viewer, list(map(Seen.of, rows)), counted(len(rows), "candidate"), names)
    decision_button(viewer, label, dialog, enabled=bool(rows))
