"""How a dialog shows each skill that it would put into the register, whether alone or as one of many."""

from collections.abc import Collection
from dataclasses import replace

import streamlit as st

from skilldesk.registry.decide import Seen
from skilldesk.registry.plan import Edits, Plan, plan_for
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.confirming import showing
from skilldesk.review_app.widgets.contents import touched
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_view import draw_diff
from skilldesk.skills.diff import difference
from skilldesk.skills.findings import Finding, Severity, alarms_among
from skilldesk.store.tables import Candidate
from skilldesk.text.display import one_line


def draw_member(viewer: Viewer, number: int, why: str) -> None:
    """With its scripts, commands, hooks, grants, warnings and alarms, none of them folded away."""
    known = viewer.details(number)
    by_rule: dict[tuple[Severity, str], list[Finding]] = {}
    for finding in known.findings:
        if finding.severity != Severity.INFO or finding.rule == "tool-grant":
            by_rule.setdefault((finding.severity, finding.rule), []).append(finding)
    description = one_line(known.candidate.description, 300)
    draw("member", known.row, why, description, touched(viewer, known), list(by_rule.values()))
    showing((number, by_rule), has_alarm=bool(alarms_among(known.findings)))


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
