"""The Decisions page: who decided what, and undoing it."""

from collections.abc import Sequence

from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.entries import decision_log, get_decision
from skilldesk.registry.undoing import obstacle
from skilldesk.review_app.address import Link, candidate_link, to
from skilldesk.review_app.dialogs.undo import undo_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.skills.findings import Severity
from skilldesk.store.tables import Decision

_MOST_LISTED = 1000


def page(viewer: Viewer) -> None:
    rows = decision_log(viewer.db, _MOST_LISTED)
    if rows:
        draw_decisions(viewer, rows[::-1])
    else:
        draw("empty", "Nothing has been decided yet", "Each decision is kept here.", [Link("Review", to("Review"))])
    if len(rows) == _MOST_LISTED:
        draw("soft", "“skilldesk log” lists the earlier ones.")


def _rules_found(decision: Decision | DecisionRow) -> str:
    """Names the rules that had found something when the decision was made, gravest first."""
    labels: dict[str, str] = {}
    for finding in decision.findings:
        label = f"{finding.rule} (alarm)" if finding.severity == Severity.ALARM else finding.rule
        labels.setdefault(finding.rule, label)
    return ", ".join(labels.values())


def draw_decisions(viewer: Viewer, rows: Sequence[Decision | DecisionRow]) -> None:
    columns: Columns[Decision | DecisionRow] = {
        "No.": "sequence",
        "When": lambda row: viewer.time(row.at),
        "Who": lambda row: f"{row.who} ({row.known_by})",
        "What": "action",
        "Name": lambda row: candidate_link(row.name, row.candidate_id),
        "Why": viewer.reason_of,
        "Findings": _rules_found,
    }
    sequence = chosen_row(rows, columns, "sequence").sequence
    with viewer.db.read() as session:
        decision = get_decision(session, sequence)
        problem = obstacle(session, decision)
    with side_by_side():
        undo_button(viewer, [] if problem else [decision], f"Undo decision {sequence}", key="undo-row")
        draw("soft", f"It cannot be undone: {problem}." if problem else "")
