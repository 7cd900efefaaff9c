"""One entry of the register: where it came from, its history and files, and changing it."""

from collections.abc import Callable

import streamlit as st

from skilldesk.fleet import usage
from skilldesk.queue.details import CandidateDetails
from skilldesk.registry import decide
from skilldesk.registry.dependencies import carriers_of, needed_by
from skilldesk.registry.entries import EntryRow, history, routing_changes
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.review_app.address import Fact, Link, asked, here, to
from skilldesk.review_app.pages import log
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import editing, needs
from skilldesk.review_app.widgets.confirming import Decide, Pending, decision_button, is_reason_shared, showing
from skilldesk.review_app.widgets.drafts import draft, keep_draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_view import draw_diff, draw_files, draw_whole_diff
from skilldesk.review_app.widgets.members import draw_member
from skilldesk.skills.diff import difference
from skilldesk.skills.files import main_file
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision
from skilldesk.store.vocabulary import Action
from skilldesk.text.display import counted

# In lines.
_LONGEST_OPEN_DIFF = 100


def draw_entry(viewer: Viewer, entry: EntryRow) -> None:
    name = entry.name
    known = viewer.details(entry.candidate_id)
    draw("entry", entry, _facts(viewer, entry, known))
    with st.container(horizontal=True, vertical_alignment="center"):
        decision_button(viewer, "Revoke", lambda: _revoking(viewer, entry))
        links = [Link("Review the update", to("Review", candidate=entry.update), tone="good")] if entry.update else []
        draw(
            "links", [*links, Link("Findings and verdict", to("Review", candidate=entry.candidate_id, view="findings"))]
        )
    views: dict[str, Callable[[Viewer, EntryRow], None]] = {"history": _history, "files": _files, "edit": _edit}
    chosen = asked("view") if asked("view") in views else "history"
    draw("tabs", [Link(view.capitalize(), here(entry=name, view=view), is_current=view == chosen) for view in views])
    with st.container():
        views[chosen](viewer, entry)


def _revoking(viewer: Viewer, entry: EntryRow) -> Pending:
    desk = viewer.desk

    def body() -> Decide:
        effects = ["Routing stops at once, and the next sync removes it from laptops.", *needed_by(desk.db, entry.name)]
        draw("subject", entry.name, " ".join(effects))
        seen = {entry.name: entry.digest}
        if carriers := {other.name: other.digest for other in carriers_of(desk.db, [entry.name])}:
            names = ", ".join(carriers)
            draw(
                "note", f"Its files are also served within {names}, and stay so unless you revoke that too.", "warning"
            )
            showing(carriers)
            if st.checkbox(f"Also revoke {counted(len(carriers), 'entry', 'entries')} with its files"):
                seen |= carriers
        return lambda why: decide.revoke(desk, viewer.person, seen, why, shares_reason=is_reason_shared())

    return Pending("Revoke", body, can_share_reason=True)


def _facts(viewer: Viewer, entry: EntryRow, known: CandidateDetails) -> list[Fact]:
    readable = any(decision.reason == entry.reason for decision in known.decisions)
    reason = f": {entry.reason}" if entry.reason and readable else "."
    groups = [Link(name, to("Register", tab="collections", name=name)) for name in entry.collections]
    examples = [Link(example, to("Try", request=example)) for example in entry.examples]
    return [
        Fact("Admitted", f"By {entry.admitted_by} on {viewer.time(entry.admitted_at)}{reason}"),
        Fact("Collections", "" if groups else "None", groups),
        Fact("Laptops", links=[Link("Who holds it", to("Team", tab="laptops", entry=entry.name))]),
        Fact("Licence", known.candidate.licence or "None"),
        Fact("Picked", f"{counted(entry.picks, 'time')} in the last {usage.DAYS_KEPT} days"),
        *needs.facts(viewer, known, entry.name),
        *([Fact("Try", links=examples)] if examples else []),
    ]


def _files(viewer: Viewer, entry: EntryRow) -> None:
    """As served, with the reviewer's edits."""
    files = files_of(viewer.desk.db, entry.digest)
    draw_files(files, main_file(entry.kind), [], lambda path, line: here(entry=entry.name, file=path, line=line))


def _history(viewer: Viewer, entry: EntryRow) -> None:
    desk, decisions = viewer.desk, history(viewer.desk.db, entry.name)
    log.draw_decisions(viewer, decisions)
    versions = {
        f"Decision {decision.sequence}: {decision.action}, {viewer.time(decision.at)}": (decision.sequence, after)
        for decision in decisions
        for _, after in decision.entries.values()
        if after
        and decision.action in (Action.ADMIT, Action.IMPORT, Action.EDIT)
        and (after.digest != entry.digest or routing_changes(entry, after))
    }
    if not versions:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sequence, earlier = versions[st.selectbox("An earlier version", versions)]

        def body() -> Decide:
            draw("subject", entry.name, f"It will be served as decision {sequence} left it.")
            draw("bullets", "Routing changes", routing_changes(entry, earlier))
            if earlier.candidate_id != entry.candidate_id:
                draw_member(viewer, earlier.candidate_id, "the version that will be served again")
            _draw_changes(difference(files_of(desk.db, entry.digest), files_of(desk.db, earlier.digest)))
            return lambda why: decide.roll_back(desk, viewer.person, entry.name, entry.digest, sequence, why)

        decision_button(viewer, "Roll back", lambda: Pending("Roll back", body, admits=True))


def _draw_changes(changes: str) -> None:
    """A person has admitted that version before, so a long way back to it need not be read line by line."""
    length = len(changes.splitlines())
    if length > _LONGEST_OPEN_DIFF:
        with st.expander(f"The changes, in {length:,} lines"):
            draw_diff(changes, "rollback")
    elif changes:
        draw_whole_diff(changes)


def _edit(viewer: Viewer, entry: EntryRow) -> None:
    desk, number, key = viewer.desk, entry.candidate_id, f"entry-{entry.candidate_id}"

    def body() -> Decide:
        edits = draft(viewer, key)
        plan = plan_for(desk, number, edits)
        draw("subject", entry.name, entry.source)
        showing(plan.entry.model_dump())
        draw("routing", plan.entry)
        if changes := difference(files_of(desk.db, entry.digest), plan.served):
            draw_whole_diff(changes)

        def save(reason: str) -> list[Decision]:
            saved = decide.edit(desk, viewer.person, entry.name, entry.digest, edits, reason)
            keep_draft(viewer, key, Edits())
            return saved

        return save

    editing.edit_and_preview(viewer, key, number, viewer.details(number).verdict)
    decision_button(viewer, "Save", lambda: Pending("Save", body, admits=True), is_main=True)
