"""Collections: on the Register page, and in the dialog that admits."""

from collections.abc import Collection, Mapping
from functools import partial

import streamlit as st

from skilldesk.registry import decide
from skilldesk.registry.collections import CollectionRow, collection_names, list_collections
from skilldesk.registry.entries import list_entries
from skilldesk.registry.suggested_collections import suggested_collections, suggested_for
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.confirming import Decide, Pending, decision_button, simply
from skilldesk.review_app.widgets.drawing import chosen_row, draw, plain
from skilldesk.skills.collections import collection_name
from skilldesk.store.tables import Candidate

_LOSS = "Laptops that have them only through it lose them at their next sync. They stay in the register."


def choose_collections(viewer: Viewer, candidate: Candidate, already: Collection[str]) -> list[str]:
    """Nothing is drawn for a team that has no collections and a profile that suggests none."""
    with viewer.desk.db.read() as session:
        suggested = suggested_for(session, candidate.subjects)
        names = [name for name in dict.fromkeys([*suggested, *collection_names(session)]) if name not in already]
    if not names:
        return []
    return st.pills(
        "Put it in collections",
        names,
        selection_mode="multi",
        format_func=lambda name: f"{name} (suggested)" if name in suggested else name,
        key=f"collections-{candidate.id}",
    )


def tab(viewer: Viewer) -> None:
    db = viewer.desk.db
    if not (digests := {entry.name: entry.digest for entry in list_entries(db)}):
        return draw("empty", "Nothing to group yet", "Admit something first.", [Link("Review", to("Review"))])
    draw("soft", "Each group syncs its own collections. They are a convenience, not access control.")
    if rows := list_collections(db):
        _one(viewer, chosen_row(rows, {"Collection": "name", "Entries": lambda row: len(row.entries)}, "name"), digests)
    decision_button(viewer, "New collection", lambda: _adding(viewer, "", digests, []), is_main=not rows)
    if suggestions := suggested_collections(db):
        draw("heading", "Suggested by the profile")
    for row in suggestions[:12]:
        with st.container(horizontal=True, vertical_alignment="center"):
            adding = partial(_adding, viewer, row.name, digests, row.entries)
            decision_button(viewer, f"Add to {row.name}", adding, key=f"suggested-{row.name}")
            draw("soft", f"{row.why}: {', '.join(row.entries)}")
    return None


def _one(viewer: Viewer, row: CollectionRow, digests: Mapping[str, str]) -> None:
    desk, person = viewer.desk, viewer.person
    links = [Link(name, to("Register", entry=name)) for name in row.entries]
    draw("facts", [Fact(row.name, "" if links else "It is empty.", links)])
    others = {name: digest for name, digest in digests.items() if name not in row.entries}

    def taking_out() -> Decide:
        draw("subject", row.name, _LOSS)
        names = st.multiselect("Entries", row.entries, format_func=plain)
        return lambda why: decide.remove_from_collection(desk, person, row.name, names, why)

    removing = simply(
        "Remove",
        f"The collection {row.name}",
        f"It holds {', '.join(row.entries)}. {_LOSS}" if row.entries else "It is empty.",
        lambda why: decide.remove_from_collection(desk, person, row.name, row.entries, why, whole=True),
    )
    with st.container(horizontal=True):
        decision_button(viewer, "Add entries", lambda: _adding(viewer, row.name, others, []), possible=bool(others))
        decision_button(viewer, "Take entries out", lambda: Pending("Take out", taking_out), possible=bool(links))
        decision_button(viewer, "Remove the collection", lambda: removing)


def _adding(viewer: Viewer, name: str, digests: Mapping[str, str], offered: list[str]) -> Pending:
    def body() -> Decide:
        if name:
            draw("subject", name, "Laptops that chose it get these at their next sync.")
        typed = name or st.text_input("Name", placeholder="marketing", live="150ms")
        names = st.multiselect("Entries", digests, [entry for entry in offered if entry in digests], format_func=plain)
        seen = {entry: digests[entry] for entry in names}
        return lambda why: decide.add_to_collection(viewer.desk, viewer.person, collection_name(typed), seen, why)

    return Pending("Add", body)
