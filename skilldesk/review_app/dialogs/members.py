"""How a dialog shows each skill that it would put into the register, whether alone or as one of many."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import streamlit as st

from skilldesk.registry.decide import Seen
from skilldesk.registry.plan import Edits, Plan, plan_for
from skilldesk.review_app.dialogs.dialog import current_dialog, record_shown
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.contents import capability_facts
from skilldesk.review_app.widgets.diff_view import draw_diff
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.state import state_facts
from skilldesk.skills.diff import difference
from skilldesk.skills.findings import Severity
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import State
from skilldesk.text.display import one_line


def draw_member(viewer: Viewer, candidate_id: int, why: str) -> None:
    """Draws a skill's findings and all that it can touch. What an earlier member has listed is only counted."""
    details = viewer.details(candidate_id)
    candidate = details.candidate
    shown = current_dialog().shown
    by_rule = defaultdict(list)
    for finding in details.to_acknowledge:
        by_rule[finding.severity, finding.rule].append(finding)
    groups = []
    for (severity, _), findings in by_rule.items():
        if severity == Severity.ALARM:
            # An alarm is listed in full each time.
            shown.has_alarm = True
            groups.append((findings, "", findings))
        else:
            groups.append((findings, *shown.repeats.fold(candidate.name, {found: found for found in findings})))
    # Whoever brings a revoked skill back must see why it went.
    facts = state_facts(viewer, details) if candidate.state == State.REVOKED else []
    facts += capability_facts(viewer.db, details, shown.repeats)
    draw("member", details.row, why, one_line(candidate.description, 300), facts, groups)
    record_shown(candidate_id, by_rule)


def draw_brought(viewer: Viewer, candidate: Candidate, why: str, together: Collection[int]) -> Seen:
    """Draws a need or a member of a plugin, which takes none of the reviewer's edits."""
    plan = plan_for(viewer.desk, candidate.id, Edits(), together)
    draw_member(viewer, candidate.id, why)
    draw_rewritten_paths(plan)
    record_shown(candidate.id, plan.entry.digest)
    return replace(Seen.of(candidate), served_digest=plan.entry.digest, is_brought=True)


def draw_rewritten_paths(plan: Plan) -> None:
    """These changes are folded away, since they are our own and only keep the skill's links working."""
    if changes := difference(plan.upstream, plan.served):
        with st.expander("Paths are rewritten"):
            draw_diff(changes, f"served-{plan.entry.candidate_id}")
