"""How a dialog shows each skill that it would put into the register, whether alone or as one of many."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.patches.following import patch_of
from skilldesk.registry.decide import Seen
from skilldesk.registry.patches import PatchReport, report_on
from skilldesk.registry.plan import Edits, Plan, plan_for
from skilldesk.review_app.dialogs.dialog import current_dialog, record_shown
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.contents import capability_facts
from skilldesk.review_app.widgets.diff_view import draw_diff, draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.patch_view import draw_notes, draw_titled_diff
from skilldesk.review_app.widgets.state import state_facts
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File
from skilldesk.skills.findings import Severity
from skilldesk.store.content import files_of
from skilldesk.store.tables import Candidate, EntryFields
from skilldesk.store.vocabulary import State
from skilldesk.text.display import one_line


def draw_version(viewer: Viewer, version: EntryFields, why: str) -> None:
    """Draws a version that a decision has stored."""
    with viewer.db.read() as session:
        patch = patch_of(session, version)
    _draw_member(
        viewer, viewer.details(version.candidate_id, patch), why, files_of(viewer.db, patch.digest) if patch else ()
    )


def draw_planned(viewer: Viewer, plan: Plan, report: PatchReport, why: str) -> Seen:
    """Draws what the plan would serve, and returns the record that binds a decision to it."""
    details = viewer.details(plan.entry.candidate_id, report.patch)
    _draw_member(viewer, details, why, plan.served if report.patch else ())
    return replace(Seen.of(details.row), served_digest=plan.entry.digest)


def _draw_member(viewer: Viewer, details: CandidateDetails, why: str, changed: Sequence[File]) -> None:
    """Draws a skill's findings and all that it can touch. What an earlier member has listed is only counted."""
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
    facts += capability_facts(viewer.db, details, shown.repeats, changed)
    draw("member", details.row, why, one_line(candidate.description, 300), facts, groups)
    record_shown(candidate.id, by_rule)


def draw_brought(viewer: Viewer, candidate: Candidate, why: str, together: Collection[int]) -> Seen:
    """Draws a need or a member of a plugin, which takes none of the reviewer's edits."""
    plan = plan_for(viewer.desk, candidate.id, Edits(), together)
    report = report_on(viewer.desk, plan)
    seen = draw_planned(viewer, plan, report, why)
    draw_changes(viewer, plan, report)
    record_shown(candidate.id, plan.entry.digest)
    if plan.clashes:
        raise SkilldeskError(f"{plan.entry.name} clashes with the team's change. Admit that update alone.")
    return replace(Seen.of(candidate), alarms=seen.alarms, served_digest=seen.served_digest, is_brought=True)


def draw_changes(viewer: Viewer, plan: Plan, report: PatchReport) -> None:
    """Draws how the served files would differ from upstream's, and from those that are served now."""
    draw_notes(report)
    ours = difference(plan.upstream, plan.followed.base)
    if plan.entry.edits.sets_name:
        draw_unpaged_diff(ours)
    elif ours:
        # These are folded away, since they only keep the skill's links working.
        with st.expander("Paths are rewritten"):
            draw_diff(ours, f"served-{plan.entry.candidate_id}")
    draw_titled_diff("The team's change, against upstream", report.diff)
    if plan.previous and (report.patch or plan.followed.patch):
        served = files_of(viewer.db, plan.previous.digest)
        draw_titled_diff("What changes in the served files", difference(served, plan.served))
