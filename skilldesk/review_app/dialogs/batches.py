"""The dialogs that decide on several candidates at once: a plugin's skills, or small updates."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.queue.updates.waiting import Update
from skilldesk.registry import decide
from skilldesk.registry.batch import batch_for
from skilldesk.registry.decide import Seen
from skilldesk.registry.patches import report_on
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, is_reason_shared, record_shown
from skilldesk.review_app.dialogs.members import draw_brought, draw_changes, draw_planned
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.diff_view import draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.skills.names import slugify
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import State
from skilldesk.text.display import counted


def admit_plugin_dialog(viewer: Viewer, plugin: str, members: Sequence[Candidate]) -> Dialog:
    def body() -> Decide:
        ticked = _choose_members(plugin, members)
        ids = [member.id for member in ticked]
        seen = [draw_brought(viewer, member, "", ids) for member in ticked]
        for sentence in batch_for(viewer.db, ids, with_needs=False).missing:
            draw("note", sentence, "warning")
        return partial(decide.admit, viewer.desk, viewer.person, seen, as_batch=True, shares_reason=is_reason_shared())

    return Dialog("Admit", body, next_candidate=0, admits=True, can_share_reason=True)


def reject_plugin_dialog(viewer: Viewer, plugin: str, members: Sequence[Candidate]) -> Dialog:
    def body() -> Decide:
        seen = [Seen.of(member) for member in _choose_members(plugin, members)]
        return partial(decide.reject, viewer.desk, viewer.person, seen)

    return Dialog("Reject", body, next_candidate=0)


def _choose_members(plugin: str, members: Sequence[Candidate]) -> list[Candidate]:
    draw("subject", plugin, "Untick any that you would leave waiting.")
    by_id = {member.id: member for member in members}
    ticked = st.pills(
        "Skills",
        by_id,
        selection_mode="multi",
        default=list(by_id),
        format_func=lambda number: slugify(by_id[number].name),
    )
    if not ticked:
        raise SkilldeskError("Tick at least one.")
    return [by_id[number] for number in ticked]


def admit_updates_dialog(viewer: Viewer, updates: Sequence[Update]) -> Dialog:
    def body() -> Decide:
        draw("subject", counted(len(updates), "update"), "Each is shown with every changed line.")
        seen = [_draw_update(viewer, update, [one.id for one in updates]) for update in updates]
        return partial(decide.admit, viewer.desk, viewer.person, seen, as_batch=True, shares_reason=is_reason_shared())

    return Dialog("Admit", body, admits=True, can_share_reason=True)


def _draw_update(viewer: Viewer, update: Update, together: list[int]) -> Seen:
    plan = plan_for(viewer.desk, update.id, Edits(), together)
    report = report_on(viewer.desk, plan)
    drawn = draw_planned(viewer, plan, report, update.summary)
    draw_unpaged_diff(update.diff)
    if report.lines:
        draw_changes(viewer, plan, report)
    record_shown(update.id, plan.entry.digest)
    return Seen(update.id, update.digest, State.WAITING, drawn.alarms, drawn.served_digest)
