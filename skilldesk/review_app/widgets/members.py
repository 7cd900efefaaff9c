"""How a dialog shows each skill that it would put into the register, whether alone or as one of many."""

from collections.abc import Collection
from dataclasses import replace

import streamlit as st

from skilldesk.registry.decide import Seen
from skilldesk.registry.plan import Edits, Plan, plan_for
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.confirming import current_repeats, showing
from skilldesk.review_app.widgets.contents import capability_facts
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_view import draw_diff
from skilldesk.review_app.widgets.repeats import Repeats
from skilldesk.skills.diff import difference
from skilldesk.skills.findings import Finding, Severity, alarms_among
from skilldesk.store.tables import Candidate
from skilldesk.text.display import one_line


def draw_member(viewer: Viewer, number: int, why: str) -> None:
    """Draws a skill's findings and all that it can touch. What an earlier member has listed is only counted."""
    known = viewer.details(number)
    by_rule: dict[tuple[Severity, str], list[Finding]] = {}
    for finding in known.findings:
        if finding.severity != Severity.INFO or finding.rule == "tool-grant":
            by_rule.setdefault((finding.severity, finding.rule), []).append(finding)
    description = one_line(known.candidate.description, 300)
    repeats = current_repeats()
    groups = [(found, *_fold(repeats, known.candidate.name, found)) for found in by_rule.values()]
    draw("member", known.row, why, description, capability_facts(viewer.desk.db, known, repeats), groups)
    showing((number, by_rule), has_alarm=bool(alarms_among(known.findings)))


def _fold(repeats: Repeats, skill: str, findings: list[Finding]) -> tuple[str, list[Finding]]:
    """An alarm is listed in full each time."""
    if alarms_among(findings):
        return "", findings
    return repeats.fold(skill, {finding: finding for finding in findings})


def draw_brought(viewer: Viewer, candidate: Candidate, why: str, together: Collection[int]) -> Seen:
    """A need or a member of a plugin, which takes none of the reviewer's edits."""
    plan = plan_for(viewer.desk, candidate.id, Edits(), together)
    draw_member(viewer, candidate.id, why)
    draw_rewritten_paths(plan)
    showing((candidate.id, plan.entry.digest))
    return replace(Seen.of(candidate), served_digest=plan.entry.digest, is_brought=True)


def draw_rewritten_paths(plan: Plan) -> None:
    """Folded, since these changes are our own and only keep its links working."""
    if changes := difference(plan.upstream, plan.served):
        with st.expander("Paths are rewritten"):
            draw_diff(changes, f"served-{plan.entry.candidate_id}")
