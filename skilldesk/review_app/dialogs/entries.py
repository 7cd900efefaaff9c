"""The dialogs that change an entry of the register: revoke, roll back and save an edit."""

from functools import partial

import streamlit as st

from skilldesk.registry import decide
from skilldesk.registry.dependencies import carriers_of, needed_by
from skilldesk.registry.entries import EntryRow, routing_changes
from skilldesk.registry.patches import report_on
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, current_dialog, is_reason_shared, record_shown
from skilldesk.review_app.dialogs.members import draw_version
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.diff_view import draw_diff, draw_unpaged_diff
from skilldesk.review_app.widgets.drafts import draft, keep_draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.patch_view import draw_notes
from skilldesk.skills.diff import difference
from skilldesk.skills.findings import alarms_among
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision, EntryVersion
from skilldesk.text.display import counted

# A person has admitted the earlier version before, so a longer way back to it need not be read line by line.
_MOST_UNFOLDED_LINES = 100


def revoke_dialog(viewer: Viewer, entry: EntryRow) -> Dialog:
    def body() -> Decide:
        effect = "Routing stops at once, and the next sync removes it from laptops."
        draw("subject", entry.name, " ".join([effect, *needed_by(viewer.db, entry.name)]))
        seen = {entry.name: entry.digest}
        carriers = {other.name: other.digest for other in carriers_of(viewer.db, [entry.name])}
        if carriers:
            warning = f"Its files are also served within {', '.join(carriers)}, and stay so unless you revoke that too."
            draw("note", warning, "warning")
            record_shown(carriers)
            if st.checkbox(f"Also revoke {counted(len(carriers), 'entry', 'entries')} with its files"):
                seen |= carriers
        return partial(decide.revoke, viewer.desk, viewer.person, seen, shares_reason=is_reason_shared())

    return Dialog("Revoke", body, can_share_reason=True)


def roll_back_dialog(viewer: Viewer, entry: EntryRow, sequence: int, earlier: EntryVersion) -> Dialog:
    def body() -> Decide:
        draw("subject", entry.name, f"It will be served as decision {sequence} left it.")
        draw("bullets", "Routing changes", routing_changes(entry, earlier))
        if earlier.digest != entry.digest:
            draw_version(viewer, earlier, "the version that will be served again")
        changes = difference(files_of(viewer.db, entry.digest), files_of(viewer.db, earlier.digest))
        length = len(changes.splitlines())
        if length > _MOST_UNFOLDED_LINES:
            with st.expander(f"The changes, in {length:,} lines"):
                draw_diff(changes, "rollback")
        else:
            draw_unpaged_diff(changes)
        return partial(decide.roll_back, viewer.desk, viewer.person, entry.name, entry.digest, sequence)

    return Dialog("Roll back", body, admits=True)


def save_dialog(viewer: Viewer, entry: EntryRow, draft_key: str, *, drops_patch: bool = False) -> Dialog:
    def body() -> Decide:
        edits = Edits(drops_patch=True) if drops_patch else draft(viewer, draft_key)
        plan = plan_for(viewer.desk, entry.candidate_id, edits)
        draw("subject", entry.name, entry.source)
        record_shown(plan.entry.model_dump())
        draw("routing", plan.entry)
        if plan.entry.digest != entry.digest:
            report = report_on(viewer.desk, plan)
            draw_notes(report)
            draw("findings", report.gained)
            current_dialog().shown.has_alarm = bool(alarms_among(report.gained))
        draw_unpaged_diff(difference(files_of(viewer.db, entry.digest), plan.served))

        def save(reason: str) -> list[Decision]:
            saved = decide.edit(viewer.desk, viewer.person, entry.name, entry.digest, edits, reason)
            keep_draft(viewer, draft_key, Edits())
            return saved

        return save

    return Dialog("Save", body, admits=True)
