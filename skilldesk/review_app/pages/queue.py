"""The Queue page: every candidate, searched, filtered and rejected in bulk."""

from dataclasses import replace
from functools import partial

import streamlit as st

from skilldesk.queue.listing import Filter, search
from skilldesk.queue.rows import CandidateRow
from skilldesk.registry.decide import Seen
from skilldesk.registry.undoing import last_undoable
from skilldesk.review_app.address import Link, asked, asked_number, here, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import decisions
from skilldesk.review_app.widgets.confirming import decision_button
from skilldesk.review_app.widgets.drawing import draw, draw_pager
from skilldesk.search.find import find
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.display import counted

_PAGE, _FOUND = 100, 50
_ANY = "any"


def page(viewer: Viewer) -> None:
    wanted, number = _filter(), asked_number("from") // _PAGE
    # Half a word, while it is being typed, is only found letter for letter.
    by_meaning = wanted.text.strip() and not st.session_state["exact"]
    if rows := find(viewer.desk, wanted.text, _FOUND, replace(wanted, text="")) if by_meaning else []:
        total, number = len(rows), 0
    else:
        rows, total = search(viewer.desk.db, wanted, number, _PAGE)
    if total and not rows:
        rows, total = search(viewer.desk.db, wanted, number := (total - 1) // _PAGE, _PAGE)
    # Only what is on this page can be ticked, whatever the address says.
    ticked = [row for row in rows if str(row.id) in asked("ticked").split("-")]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="actions"):
        _actions(viewer, rows, ticked)
        draw("soft", f"{counted(total, 'candidate')}, best first.")
    if not total:
        links = [
            Link("Search every state", to("Queue", q=wanted.text, state=_ANY)),
            Link("Add a source", to("Sources")),
        ]
        return draw("empty", "Nothing matches", "Try fewer words, or look further.", links)
    draw("queue", rows, [row.id for row in ticked])
    return draw_pager(number * _PAGE, _PAGE, total, lambda first: here(**{"from": first}, ticked=""))


def _filter() -> Filter:
    def start_again() -> None:
        for name in ("from", "ticked"):
            st.query_params.pop(name, None)

    words, exact, states, quality, alarms = st.container(key="filters").columns(
        [5, 2, 2, 2, 2], vertical_alignment="bottom"
    )
    hint = "A name, a source, or what it should do"
    text = words.text_input(
        "Search", placeholder=hint, live="300ms", key="q", bind="query-params", on_change=start_again
    )
    exact.toggle("Exact words", key="exact", bind="query-params", on_change=start_again)
    state = states.selectbox("State", [*map(str, State), _ANY], key="state", bind="query-params", on_change=start_again)
    most = quality.number_input(
        "Quality at most", 0, 100, 100, 5, key="quality", bind="query-params", on_change=start_again
    )
    alarms_only = alarms.toggle("Alarms only", key="alarms", bind="query-params", on_change=start_again)
    return Filter(text, [] if state == _ANY else [State(state)], alarms_only, most)


def _actions(viewer: Viewer, rows: list[CandidateRow], ticked: list[CandidateRow]) -> None:
    for label, chosen in (("Reject the ticked", ticked), ("Reject this page", rows)):
        still_open = [row for row in chosen if row.state in OPEN_STATES]
        seen, names = [Seen.of(row) for row in still_open], ", ".join(row.name for row in still_open)
        pending = partial(decisions.rejecting, viewer, seen, counted(len(seen), "candidate"), names)
        decision_button(viewer, label, pending, possible=bool(seen))
    last = last_undoable(viewer.desk.db, viewer.person.name)
    decision_button(viewer, "Undo", lambda: decisions.undoing(viewer, last), shortcut="U", possible=bool(last))
