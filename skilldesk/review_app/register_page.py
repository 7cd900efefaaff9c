"""The Register page: what is served, where it came from, and changing it."""

import streamlit as st

from skilldesk.export.folder import export_as_zip
from skilldesk.queue.details import details_of
from skilldesk.registry import decide, usage
from skilldesk.registry.entries import EntryRow, history, list_entries, routing_changes
from skilldesk.registry.plan import plan_for
from skilldesk.review_app import editing
from skilldesk.review_app.confirming import Decide, Pending, ask, showing, simply
from skilldesk.review_app.drawing import Columns, chosen_row, draw, draw_lines, table
from skilldesk.review_app.viewer import Viewer
from skilldesk.skills.diff import difference
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision
from skilldesk.store.vocabulary import Action

_COLUMNS: Columns[EntryRow] = {
    "Name": "name",
    "Kind": "kind",
    "Needs attention": lambda entry: "update waiting" if entry.update else "source gone" if entry.gone else "",
    "Picks": "picks",
    "Source": "source",
    "Description": "description",
}


def page(viewer: Viewer) -> None:
    desk = viewer.desk
    usage.collect(desk)
    entries = list_entries(desk.db)
    if not entries:
        return draw("empty", "The register is empty", "Admit a candidate on the Review page, and it appears here.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input("Search", placeholder="Name, description or source", live="300ms").lower().split()
        needs_attention = st.toggle("Updates and vanished sources only")
        st.download_button("Download the export", lambda: export_as_zip(desk), f"{desk.settings.export.name}.zip")
    rows = [
        entry
        for entry in entries
        if all(word in f"{entry.name} {entry.description} {entry.source}".lower() for word in words)
        and (not needs_attention or entry.update or entry.gone)
    ]
    if not rows:
        return draw("empty", "Nothing matches", "Try fewer words.")
    return _entry(viewer, chosen_row(rows, _COLUMNS, "candidate_id", 7, follow=True))


def _entry(viewer: Viewer, entry: EntryRow) -> None:
    desk, name, digest = viewer.desk, entry.name, entry.digest
    draw("entry", entry, viewer.time(entry.admitted_at), usage.DAYS_KEPT)
    revoking = simply(
        "Revoke",
        name,
        "Routing stops at once, and the next sync removes it from laptops.",
        lambda why: decide.revoke(desk, viewer.person, {name: digest}, why),
    )
    with st.container(horizontal=True):
        if entry.update and st.button("Review the update", type="primary"):
            viewer.open_candidate(entry.update)
        if st.button("Files and findings"):
            viewer.open_candidate(entry.candidate_id)
        st.button("Revoke", on_click=ask, args=(revoking,), disabled=viewer.cannot_decide)
    past, edit = st.tabs(["History", "Edit"], key="entry-tab", on_change="rerun")
    with edit if edit.open else past:
        (_edit if edit.open else _history)(viewer, entry)


def _history(viewer: Viewer, entry: EntryRow) -> None:
    desk, decisions = viewer.desk, history(viewer.desk.db, entry.name)
    served: Columns[Decision] = {
        "When": lambda d: viewer.time(d.at),
        "Who": "who",
        "What": "action",
        "Served": lambda d: d.served_digest[:12],
    }
    table(decisions, {"No.": "sequence", **served, "Why": "reason"})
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
            if changes := difference(files_of(desk.db, entry.digest), files_of(desk.db, earlier.digest)):
                draw_lines(changes, "rollback", is_diff=True)
            return lambda why: decide.roll_back(desk, viewer.person, entry.name, entry.digest, sequence, why)

        st.button("Roll back", on_click=ask, args=(Pending("Roll back", body),), disabled=viewer.cannot_decide)


def _edit(viewer: Viewer, entry: EntryRow) -> None:
    desk, number = viewer.desk, entry.candidate_id
    # A fresh form after each decision, so that a saved draft is not applied twice.
    key = f"entry-{number}-{entry.digest}-{st.session_state.get('decided')}"
    verdict = details_of(desk.db, number).verdict

    def body() -> Decide:
        edits = editing.draft(key)
        plan = plan_for(desk, number, edits)
        draw("subject", entry.name, entry.source)
        showing(plan.entry.model_dump())
        draw("routing", plan.entry)
        if changes := difference(files_of(desk.db, entry.digest), plan.served):
            draw_lines(changes, "saved", is_diff=True)
        return lambda why: decide.edit(desk, viewer.person, entry.name, entry.digest, edits, why)

    editing.edit_and_preview(viewer, key, number, verdict)
    st.button("Save", on_click=ask, args=(Pending("Save", body),), type="primary", disabled=viewer.cannot_decide)
