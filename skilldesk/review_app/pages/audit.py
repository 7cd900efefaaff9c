"""The Audit page: who approved what and on which evidence, and which laptops held it."""

from datetime import date

import streamlit as st
from pydantic_core import to_json

from skilldesk.fleet.audit import AuditedDecision, AuditedHolding, AuditedRemoval, AuditedToken, AuditQuestion, audit
from skilldesk.fleet.audit_csv import as_csv
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import fields_side_by_side, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_panel, chosen_row, draw, table


def page(viewer: Viewer) -> None:
    if not viewer.is_reviewer:
        draw(
            "empty", "Only reviewers can read the audit", "It holds private reasons, and what each person's laptop has."
        )
        return
    with fields_side_by_side():
        entry = st.text_input("Entry", key="entry", placeholder="Any", bind="query-params")
        person = st.text_input("Person", key="person", placeholder="Anyone", bind="query-params")
        first_day = _day("From")
        last_day = _day("To")
    found = audit(viewer.desk, AuditQuestion(entry, person, first_day, last_day))
    if found.warning:
        draw("note", found.warning, "alarm")
    with side_by_side():
        st.download_button("Download CSV", lambda: as_csv(found).encode("utf-8-sig"), "audit.csv", "text/csv")
        st.download_button("Download JSON", lambda: to_json(found), "audit.json", "application/json")
    draw("heading", "Decisions")
    if found.decisions:
        _draw_decisions(viewer, found.decisions[::-1])
    else:
        draw("soft", "No decision matches.")
    draw("heading", "On laptops")
    columns: Columns[AuditedHolding] = {
        "Held entry": "entry",
        "Digest": lambda row: row.digest[:12],
        "Laptop": "laptop",
        "Owner": lambda row: row.person or "–",
        "From": lambda row: viewer.time(row.since),
        "Until": lambda row: viewer.time(row.until) if row.until else f"still, at {viewer.time(row.last_sync)}",
    }
    if found.holdings:
        table(found.holdings, columns)
    else:
        draw("soft", "No laptop that checks in held it.")
    if found.tokens:
        _draw_tokens(viewer, found.tokens[::-1])
    if found.removals:
        _draw_removals(viewer, found.removals[::-1])


def _draw_tokens(viewer: Viewer, tokens: list[AuditedToken]) -> None:
    draw("heading", "Tokens")
    columns: Columns[AuditedToken] = {
        "Token of": "person",
        "Issued": lambda row: f"{viewer.time(row.since)}, by {row.issued_by}",
        "Ended": lambda row: f"{viewer.time(row.until)}, by {row.ended_by}" if row.until else "–",
    }
    table(tokens, columns)


def _draw_removals(viewer: Viewer, removals: list[AuditedRemoval]) -> None:
    draw("heading", "Removals")
    columns: Columns[AuditedRemoval] = {
        "Removal of": "person",
        "Removed": lambda row: f"{viewer.time(row.since)}, by {row.removed_by}",
        "Let back in": lambda row: f"{viewer.time(row.until)}, by {row.let_back_by}" if row.until else "–",
    }
    table(removals, columns)


def _day(label: str) -> date | None:
    return st.date_input(label, None, format="YYYY-MM-DD", key=label.lower(), bind="query-params")


def _draw_decisions(viewer: Viewer, decisions: list[AuditedDecision]) -> None:
    columns: Columns[AuditedDecision] = {
        "No.": "sequence",
        "When": lambda row: viewer.time(row.at),
        "What": "action_in_words",
        "Entry": "entry",
        "Who": lambda row: f"{row.person} ({row.known_by})",
        "Proposed by": "proposed_by",
        "Why": "reason",
    }
    marked = chosen_row(decisions, columns, "sequence")
    if marked and marked.upstream_digest:
        with chosen_panel():
            draw("bullets", f"What was shown for decision {marked.sequence}", [marked.evidence, *marked.findings])
