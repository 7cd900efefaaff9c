"""The team's routing test cases: which pass now, which decision broke the others, and how they have fared."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import streamlit as st

from skilldesk.registry import cases
from skilldesk.registry.entries import get_decision
from skilldesk.registry.publish import local_router
from skilldesk.registry.undoing import obstacle
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.dialogs.undo import undo_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import change_button
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.store.tables import IndexReport
from skilldesk.text.display import counted

_FIGURES = ("hit@1", "hit@3", "hit@5")
_MOST_BLAMED = 3
_MOST_TASKS_A_DECISION = 10
_MOST_REPORTS_PLOTTED = 12


class _CaseRow(NamedTuple):
    # First, so that failures sort to the top.
    passes: bool
    case: int
    task: str
    expect: str


_COLUMNS: Columns[_CaseRow] = {
    "No.": "case",
    "Request": lambda row: Link(row.task[:200], to("Try", request=row.task[:2000], case=row.case)),
    "Should run": "expect",
    "Now": lambda row: Link("passes", tone="tag good") if row.passes else Link("fails", tone="tag alarm"),
}


def draw_cases(viewer: Viewer) -> None:
    draw("heading", "Test cases")
    stored = cases.stored_cases(viewer.db)
    if not stored:
        draw("soft", "Save a request as a test case, and each change to the register is measured on it.")
        return
    history = cases.current_reports(viewer.db, local_router(viewer.desk))
    passing = set(history[-1].passing)
    draw("soft", f"{counted(len(stored), 'test case')}; {len(passing):,} pass now.")
    for sequence, tasks in islice(reversed(cases.still_broken(history, stored).items()), _MOST_BLAMED):
        _draw_blame(viewer, sequence, tasks[:_MOST_TASKS_A_DECISION])
    rows = [
        _CaseRow(number in passing, number, case.task, ", ".join(case.expect) or "nothing")
        for number, case in stored.items()
    ]
    chosen = chosen_row(sorted(rows), _COLUMNS, "case", 8).case
    delete = partial(cases.forget_case, viewer.db, chosen)
    change_button(viewer, f"Delete case {chosen}", delete, f"Deleted case {chosen}.", "once-delete")
    if len(history) > 1:
        _draw_chart(history[-_MOST_REPORTS_PLOTTED:])


def _draw_blame(viewer: Viewer, sequence: int, tasks: Sequence[str]) -> None:
    with viewer.db.read() as session:
        decision = get_decision(session, sequence)
        problem = obstacle(session, decision)
    draw("bullets", f"Decision {sequence} ({decision.action} {decision.name}) broke", tasks)
    if not problem:
        undo_button(viewer, [decision], f"Undo decision {sequence}")


def _draw_chart(history: Sequence[IndexReport]) -> None:
    """Draws bars, since equal lines would hide each other."""
    points = [
        {"decision": report.sequence, "figure": name, "share": report.figures[name]}
        for report in history
        for name in _FIGURES
    ]
    encoding = {
        "x": {"field": "decision", "type": "ordinal", "title": "After decision", "axis": {"labelAngle": 0}},
        "xOffset": {"field": "figure"},
        "y": {"field": "share", "type": "quantitative", "title": None, "axis": {"format": "%"}},
        "color": {"field": "figure", "title": None, "legend": {"orient": "top"}},
    }
    st.vega_lite_chart(points, {"mark": "bar", "encoding": encoding}, height=220)
