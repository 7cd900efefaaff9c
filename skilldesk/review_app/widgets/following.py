"""Pages that follow work in progress."""

from collections.abc import Callable

import streamlit as st

from skilldesk.review_app.viewer import Viewer

_SECONDS = 2


def follow(viewer: Viewer, state: Callable[[], object], key: str = "page") -> None:
    """Draws the page again whenever `state` gives something new. Call it before drawing what depends on that.

    `key` tells apart two things that one page follows.
    """
    if viewer.is_confirming:
        return
    seen: list[object] = []

    @st.fragment(run_every=_SECONDS)
    def watch() -> None:
        current = state()
        if not seen:
            seen.append(current)
        elif current != seen[0]:
            # The person has done nothing, so what they were last told stays.
            st.session_state["message"] = st.session_state.get("message shown")
            st.rerun()

    with st.container(key=f"unseen-following-{key}"):
        watch()
