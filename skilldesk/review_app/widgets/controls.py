"""Buttons and forms that make a change which is not a decision, and so needs no dialog."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from skilldesk.review_app.viewer import Viewer

side_by_side = partial(st.container, horizontal=True, vertical_alignment="center")
# For a row that holds fields, whose labels stand above them.
fields_side_by_side = partial(st.container, horizontal=True, vertical_alignment="bottom")


def change_button(
    viewer: Viewer, label: str, action: Callable[[], object], done: str, key: str | None = None, *, enabled: bool = True
) -> None:
    st.button(label, key, on_click=viewer.change, args=(action, done), disabled=viewer.cannot_decide or not enabled)


@contextmanager
def change_form(
    viewer: Viewer, label: str, action: Callable[[], object], done: str, *, clears: bool = False
) -> Iterator[None]:
    """Puts the fields that are drawn within it on one line, before a button with this label."""
    with st.form(label, border=False, clear_on_submit=clears), fields_side_by_side():
        yield
        st.form_submit_button(label, on_click=viewer.change, args=(action, done), disabled=viewer.cannot_decide)


def search_box(hint: str, key: str, *, forgets: str = "") -> str:
    """Its text is in the address, under the key. A new search clears the parameter `forgets`."""

    def forget() -> None:
        st.query_params.pop(forgets, None)

    return st.text_input(
        "Search",
        placeholder=hint,
        live="300ms",
        key=key,
        bind="query-params",
        on_change=forget,
        label_visibility="collapsed",
    ).strip()
