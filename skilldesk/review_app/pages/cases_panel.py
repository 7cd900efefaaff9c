"""The team's routing test cases: which pass now, and which decision broke the others."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from skilldesk.registry import cases
from skilldesk.registry.entries import get_decision
from skilldesk.registry.publish import local_router
from skilldesk.registry.undoing import obstacle
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.dialogs.undo import undo_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import change_button
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.text.display import counted

_MOST_BLAMED = 3
_MOST_TASKS_A_DECISION = 10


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
    if chosen := chosen_row(sorted(rows), _COLUMNS, "case", 8):
        delete = partial(cases.forget_case, viewer.db, chosen.case)
        change_button(viewer, f"Delete case {chosen.case}", delete, f"Deleted case {chosen.case}.")


def _draw_blame(viewer: Viewer, sequence: int, tasks: Sequence[str]) -> None:
    with viewer.db.read() as session:
        decision = get_decision(session, sequence)
        problem = obstacle(session, decision)
    draw("bullets", f"Decision {sequence} ({decision.action} {decision.name}) broke", tasks)
    if not problem:
        undo_button(viewer, decision)
