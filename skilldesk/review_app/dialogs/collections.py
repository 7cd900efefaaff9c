"""The dialogs that change which entries a collection holds."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from skilldesk.registry import decide
from skilldesk.registry.collections import CollectionRow
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, simple_dialog
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.skills.collections import collection_name
from skilldesk.store.tables import Decision

_LOSS = "Laptops that have them only through it lose them at their next sync. They stay in the register."


def add_dialog(viewer: Viewer, digests: Mapping[str, str], name: str = "", suggested: Sequence[str] = ()) -> Dialog:
    """Offers the entries in `digests`. Without a name, it asks for one."""

    def body() -> Decide:
        if name:
            draw("subject", name, "Laptops that chose it get these at their next sync.")
        typed = name or st.text_input("Name", placeholder="marketing", live="150ms")
        ticked = [entry for entry in suggested if entry in digests]
        seen = {entry: digests[entry] for entry in st.multiselect("Entries", digests, ticked, format_func=plain)}

        def add(reason: str) -> list[Decision]:
            decisions = decide.add_to_collection(viewer.desk, viewer.person, collection_name(typed), seen, reason)
            st.query_params["name"] = collection_name(typed)
            return decisions

        return add

    return Dialog("Add", body)


def take_out_dialog(viewer: Viewer, collection: CollectionRow) -> Dialog:
    def body() -> Decide:
        draw("subject", collection.name, _LOSS)
        names = st.multiselect("Entries", collection.entries, format_func=plain)
        return partial(decide.remove_from_collection, viewer.desk, viewer.person, collection.name, names)

    return Dialog("Take out", body)


def remove_dialog(viewer: Viewer, collection: CollectionRow) -> Dialog:
    entries = collection.entries
    detail = f"It holds {', '.join(entries)}. {_LOSS}" if entries else "It is empty."
    remove = partial(decide.remove_from_collection, viewer.desk, viewer.person, collection.name, entries, whole=True)
    return simple_dialog("Remove", f"The collection {collection.name}", detail, remove)
