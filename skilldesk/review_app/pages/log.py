"""The Decisions page: who decided what, and undoing it."""

from collections.abc import Sequence

import streamlit as st

from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.entries import decision_log, get_decision
from skilldesk.registry.undoing import obstacle
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import decisions
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.skills.findings import Severity
from skilldesk.store.tables import Decision

_MOST = 1000


def page(viewer: Viewer) -> None:
    if not (rows := decision_log(viewer.desk.db, _MOST)[::-1]):
        return draw(
            "empty", "Nothing has been decided yet", "Each decision is kept here.", [Link("Review", to("Review"))]
        )
    draw_decisions(viewer, rows)
    return draw("soft", "“skilldesk log” lists the earlier ones.") if len(rows) == _MOST else None


def _findings(decision: Decision | DecisionRow) -> str:
    """The rules that had found something when it was made, gravest first."""
    rules: dict[str, str] = {}
    for finding in decision.findings:
        rules.setdefault(
            finding.rule, f"{finding.rule} (alarm)" if finding.severity == Severity.ALARM else finding.rule
        )
    return ", ".join(rules.values())


def draw_decisions(viewer: Viewer, rows: Sequence[Decision | DecisionRow]) -> None:
    columns: Columns[Decision | DecisionRow] = {
        "No.": "sequence",
        "When": lambda d: viewer.time(d.at),
        "Who": "who",
        "What": "action",
        "Name": lambda d: Link(d.name, to("Review", candidate=d.candidate_id)) if d.candidate_id else d.name,
        "Why": viewer.reason_of,
        "Findings": _findings,
    }
    row = chosen_row(rows, columns, "sequence")
    with viewer.desk.db.read() as session:
        problem = obstacle(session, get_decision(session, row.sequence))
    with st.container(horizontal=True, vertical_alignment="center"):
        decisions.undo_button(viewer, [] if problem else [row], f"Undo decision {row.sequence}", "undo-row")
        draw("soft", f"It cannot be undone: {problem}." if problem else "")
