"""One entry of the register: where it came from, its history and files, and changing it."""

import streamlit as st

from skilldesk.registry.entries import EntryRow, history, routing_changes
from skilldesk.registry.patches import report_on
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.review_app.address import Fact, Link, candidate_link, here, to
from skilldesk.review_app.candidate.needs import need_facts
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.dialogs.entries import revoke_dialog, roll_back_dialog, save_dialog
from skilldesk.review_app.pages import log
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import fields_side_by_side, side_by_side
from skilldesk.review_app.widgets.diff_view import draw_diff
from skilldesk.review_app.widgets.drawing import draw, open_tab
from skilldesk.review_app.widgets.editing import edit_and_preview
from skilldesk.review_app.widgets.file_view import draw_files
from skilldesk.review_app.widgets.patch_view import draw_notes
from skilldesk.router.picks import DAYS_KEPT
from skilldesk.skills.diff import difference
from skilldesk.skills.entry import main_file
from skilldesk.store.content import files_of
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import Action
from skilldesk.text.display import counted


def draw_entry(viewer: Viewer, entry: EntryRow) -> None:
    draw("entry", entry, _facts(viewer, entry))
    with side_by_side():
        decision_button(viewer, "Revoke", revoke_dialog(viewer, entry))
        links = [
            candidate_link("Review the update", entry.update, tone="good"),
            candidate_link("Findings and verdict", entry.candidate_id, "findings"),
        ]
        draw("links", [link for link in links if link.href])
    views = {"History": _history, "Files": _files, "Edit": _edit}
    if entry.changed_by_team:
        views["Our change"] = _change
    view = open_tab(views, "view", here)
    view(viewer, entry)


def _facts(viewer: Viewer, entry: EntryRow) -> list[Fact]:
    details = viewer.details(entry.candidate_id)
    is_readable = entry.reason in (decision.reason for decision in details.decisions)
    reason = f": {entry.reason}" if entry.reason and is_readable else "."
    collections = [Link(name, to("Register", tab="collections", name=name)) for name in entry.collections]
    facts = [
        Fact("Admitted", f"By {entry.admitted_by} on {viewer.time(entry.admitted_at)}{reason}"),
        Fact("Collections", "" if collections else "None", collections),
        Fact("Laptops", links=[Link("Who holds it", to("Team", tab="laptops", entry=entry.name))]),
        Fact("Origin", _origin(entry, details.candidate)),
        Fact("Picked", f"{counted(entry.picks, 'time')} in the last {DAYS_KEPT} days"),
        *need_facts(viewer.db, details, entry.name),
    ]
    if entry.examples:
        facts.append(Fact("Try", links=[Link(example, to("Try", request=example)) for example in entry.examples]))
    if entry.not_for:
        facts.append(Fact("Not for", links=[Link(request, to("Try", request=request)) for request in entry.not_for]))
    return facts


def _origin(entry: EntryRow, candidate: Candidate) -> str:
    parts = [f"Licence: {candidate.licence or 'none'}"]
    if candidate.commit:
        parts.append(f"commit {candidate.commit[:12]}")
    if entry.changed_by_team:
        parts.append("changed by the team")
    return " · ".join(parts)


def _files(viewer: Viewer, entry: EntryRow) -> None:
    """Draws the files as they are served, with the reviewer's edits."""
    files = files_of(viewer.db, entry.digest)
    draw_files(files, main_file(entry.kind), [], lambda path, line: here(file=path, line=line))


def _change(viewer: Viewer, entry: EntryRow) -> None:
    plan = plan_for(viewer.desk, entry.candidate_id, Edits())
    draw_notes(report_on(viewer.desk, plan))
    draw_diff(difference(plan.upstream, files_of(viewer.db, entry.digest)), "our-change")
    if plan.is_patched:
        dialog = save_dialog(viewer, entry, f"entry-{entry.candidate_id}", drops_patch=True)
        decision_button(viewer, "Drop the change", dialog)


def _history(viewer: Viewer, entry: EntryRow) -> None:
    decisions = history(viewer.db, entry.name)
    log.draw_decisions(viewer, decisions)
    roll_backs = {}
    for decision in decisions:
        if decision.action not in (Action.ADMIT, Action.IMPORT, Action.EDIT):
            continue
        for _, version in decision.entries.values():
            if version and (version.digest != entry.digest or routing_changes(entry, version)):
                label = f"Decision {decision.sequence}: {decision.action}, {viewer.time(decision.at)}"
                roll_backs[label] = roll_back_dialog(viewer, entry, decision.sequence, version)
    if roll_backs:
        with fields_side_by_side():
            chosen = st.selectbox("An earlier version", roll_backs, key=f"earlier-{entry.name}")
            decision_button(viewer, "Roll back", roll_backs[chosen])


def _edit(viewer: Viewer, entry: EntryRow) -> None:
    draft_key = f"entry-{entry.candidate_id}"
    edit_and_preview(viewer, draft_key, viewer.details(entry.candidate_id))
    decision_button(viewer, "Save", save_dialog(viewer, entry, draft_key), is_main=True)
