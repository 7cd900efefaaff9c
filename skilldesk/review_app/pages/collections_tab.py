"""The Register page's collections, and those that the profile suggests."""

from collections.abc import Mapping

import streamlit as st

from skilldesk.registry.collections import CollectionRow, list_collections
from skilldesk.registry.entries import list_entries
from skilldesk.registry.suggested_collections import suggested_collections
from skilldesk.review_app.address import Fact, Link, entry_link, to
from skilldesk.review_app.dialogs.collections import add_dialog, remove_dialog, take_out_dialog
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_panel, chosen_row, draw
from skilldesk.text.display import first_few

_MOST_SUGGESTED = 12


def tab(viewer: Viewer) -> None:
    digests = {entry.name: entry.digest for entry in list_entries(viewer.db)}
    if not digests:
        draw("empty", "Nothing to group yet", "Admit something first.", [Link("Review", to("Review"))])
        return
    draw("soft", "Each group syncs its own collections. They are a convenience, not access control.")
    rows = list_collections(viewer.db)
    columns: Columns[CollectionRow] = {"Collection": "name", "Entries": lambda row: first_few(row.entries, 8)}
    if rows and (chosen := chosen_row(rows, columns, "name")):
        with chosen_panel():
            _draw_collection(viewer, chosen, digests)
    decision_button(viewer, "New collection", add_dialog(viewer, digests), is_main=not rows)
    suggestions = suggested_collections(viewer.db)
    if suggestions:
        draw("heading", "Suggested by the profile")
    for row in suggestions[:_MOST_SUGGESTED]:
        with side_by_side():
            dialog = add_dialog(viewer, digests, row.name, row.entries)
            decision_button(viewer, f"Add to {row.name}", dialog, key=f"suggested-{row.name}")
            draw("soft", f"{row.why}: {', '.join(row.entries)}")


def _draw_collection(viewer: Viewer, row: CollectionRow, digests: Mapping[str, str]) -> None:
    links = list(map(entry_link, row.entries))
    draw("facts", [Fact(row.name, "" if links else "It is empty.", links)])
    others = {name: digest for name, digest in digests.items() if name not in row.entries}
    with st.container(horizontal=True):
        decision_button(viewer, "Add entries", add_dialog(viewer, others, row.name), enabled=bool(others))
        decision_button(viewer, "Take entries out", take_out_dialog(viewer, row), enabled=bool(links))
        decision_button(viewer, "Remove the collection", remove_dialog(viewer, row))
