"""The Queue page: every candidate, searched, filtered and rejected in bulk."""

from dataclasses import replace
from typing import Any

import streamlit as st
from sqlmodel import select

from skilldesk.queue.listing import Filter, search, sources_named
from skilldesk.queue.rows import CandidateRow
from skilldesk.queue.updates.waiting import update_ids
from skilldesk.registry.decide import Seen
from skilldesk.review_app.address import Link, here, number_parameter, parameter, to
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.dialogs.set_aside import reject_all_dialog
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw, draw_pager, requested_start
from skilldesk.search.find import find
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Source
from skilldesk.store.vocabulary import OPEN_STATES, Standing, State
from skilldesk.text.display import counted

_ROWS_A_PAGE = 100
# A search by meaning fits one page.
_MOST_FOUND = 50
_ANY_STATE = "any"


def page(viewer: Viewer) -> None:
    wanted = _with_sources(viewer, _draw_filters())
    matches = _best_matches(viewer.desk, wanted)
    rows, total = (matches[:_MOST_FOUND], 0) if matches else _page_of_rows(viewer.desk, wanted)
    # Only what is on this page can be ticked, whatever the address says.
    ticked = [row for row in rows if str(row.id) in parameter("ticked").split("-")]
    with side_by_side(gap="xsmall", key="actions"):
        _reject_button(viewer, "Reject the ticked", ticked)
        # An update is to something that the team has chosen, so it goes only if it is ticked.
        updates = set(update_ids(viewer.db))
        _reject_button(viewer, "Reject this page", [row for row in rows if row.id not in updates])
        draw(
            "soft",
            _in_words(matches) if matches else f"{counted(total, 'candidate')}, of any stack.",
        )
        if parameter("source"):
            draw("links", [Link("Show every source", here(source="", **{"from": ""}))])
    if rows:
        with viewer.db.read() as session:
            blocked = set(session.exec(select(Source.location).filter_by(standing=Standing.BLOCKED)))
        draw("queue", rows, [row.id for row in ticked], blocked)
        start = requested_start("from", _ROWS_A_PAGE, total)
        draw_pager(start, _ROWS_A_PAGE, total, lambda first: here(**{"from": first}, ticked=""))
    else:
        links = [
            Link("Search every state", to("Queue", q=parameter("q"), state=_ANY_STATE)),
            Link("Add a source", to("Sources")),
        ]
        draw("empty", "Nothing matches", "Try fewer words, or look further.", links)


def _with_sources(viewer: Viewer, wanted: Filter) -> Filter:
    if source := number_parameter("source"):
        return replace(wanted, sources=[source])
    named = sources_named(viewer.db, wanted.text)
    return replace(wanted, text="", sources=named) if named else wanted


def _best_matches(desk: Desk, wanted: Filter) -> list[CandidateRow]:
    """Searches by meaning, for one more than is shown. Half a word is found only letter for letter, and not here."""
    if not wanted.text.strip() or st.session_state["exact"]:
        return []
    return find(desk, wanted.text, _MOST_FOUND + 1, replace(wanted, text=""))


def _in_words(matches: list[CandidateRow]) -> str:
    if len(matches) > _MOST_FOUND:
        return f"The {_MOST_FOUND} best matches. “Exact words” lists and counts all that hold the words."
    return f"{counted(len(matches), 'match', 'matches')}, best first."


def _page_of_rows(desk: Desk, wanted: Filter) -> tuple[list[CandidateRow], int]:
    """Returns the requested page, or the last if there are fewer, and how many match in all."""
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
