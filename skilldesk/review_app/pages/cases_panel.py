"""The team's routing test cases: which pass now, which decision broke the others, and how they have fared."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from skilldesk.registry import cases
from skilldesk.registry.entries import get_decision
from skilldesk.registry.publish import local_router
from skilldesk.registry.undoing import obstacle
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import decisions
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.store.tables import IndexReport
from skilldesk.text.display import counted

_DEPTHS = ("hit@1", "hit@3", "hit@5")


class _CaseRow(NamedTuple):
    passes: bool
    case: int
    task: str
    expect: str


def draw_cases(viewer: Viewer) -> None:
    db = viewer.desk.db
    draw("heading", "Test cases")
    if not (stored := cases.stored_cases(db)):
        return draw("soft", "Save a request as a test case, and each change to the register is measured on it.")
    history = cases.current_reports(db, local_router(viewer.desk))
    passing = set(history[-1].passing)
    draw("soft", f"{counted(len(stored), 'test case')}; {len(passing):,} pass now.")
    for sequence, tasks in list(cases.still_broken(history, stored).items())[::-1][:3]:
        with db.read() as session:
            problem = obstacle(session, decision := get_decision(session, sequence))
        draw("bullets", f"Decision {sequence} ({decision.action} {decision.name}) broke", tasks[:10])
        if not problem:
            decisions.undo_button(viewer, [decision], f"Undo decision {sequence}")
    rows = sorted(
        _CaseRow(n in passing, n, case.task, ", ".join(case.expect) or "nothing") for n, case in stored.items()
    )
    columns: Columns[_CaseRow] = {
        "No.": "case",
        "Request": lambda row: Link(row.task[:200], to("Try", request=row.task[:2000], case=row.case)),
        "Should run": "expect",
        "Now": lambda row: Link("passes" if row.passes else "fails", tone="tag good" if row.passes else "tag alarm"),
    }
    number = chosen_row(rows, columns, "case", 8).case
    deleting = (lambda: cases.forget_case(db, number), f"Deleted case {number}.")
    st.button(
        f"Delete case {number}", key="once-delete", on_click=viewer.change, args=deleting, disabled=viewer.cannot_decide
    )
    return _chart(history[-12:]) if history[1:] else None


def _chart(history: Sequence[IndexReport]) -> None:
    """Bars, since equal lines would hide each other."""
    points = [
        {"decision": r.sequence, "figure": depth, "share": r.figures[depth]} for r in history for depth in _DEPTHS
    ]
    encoding = {
        "x": {"field": "decision", "type": "ordinal", "title": "After decision", "axis": {"labelAngle": 0}},
        "xOffset": {"field": "figure"},
        "y": {"field": "share", "type": "quantitative", "title": None, "axis": {"format": "%"}},
        "color": {"field": "figure", "title": None, "legend": {"orient": "top"}},
    }
    st.vega_lite_chart(points, {"mark": "bar", "encoding": encoding}, height=220)
