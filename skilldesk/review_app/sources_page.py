"""The Sources page: what is crawled, and what is not."""

import streamlit as st

from skilldesk.crawler import sources
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.watching import watch
from skilldesk.registry import decide
from skilldesk.review_app import decisions
from skilldesk.review_app.confirming import decision_button, simply
from skilldesk.review_app.drawing import chosen_row
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.vocabulary import Standing


def page(viewer: Viewer) -> None:
    desk = viewer.desk

    def add() -> None:
        watch(
            desk,
            GitHubApi(desk.db, desk.settings.github),
            st.session_state["new source"],
            only_github=viewer.person.signed_in,
        )
        viewer.clock.tick(even_if_not_due=True)

    with (
        st.form("add source", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Watch a source", key="new source", placeholder="owner/repo, a git URL or a folder")
        done = "It is watched. A run starts now, or after the one under way."
        st.form_submit_button("Watch", on_click=viewer.change, args=(add, done), disabled=viewer.cannot_decide)
    if not (rows := sources.list_sources(desk.db)):
        return
    columns = {"Source": "source", "Standing": "standing", "Skills": "skills", "Admitted": "admitted"}
    row = chosen_row(rows, columns | {"Last result": "result", "Detail": "detail"}, "source")
    target = row.id or row.source
    with st.container(horizontal=True):
        if row.standing == "blocked":
            pending = simply(
                "Unblock",
                row.source,
                "It is crawled again from the next run.",
                lambda why: decide.block(desk, viewer.person, target, why, blocked=False),
            )
        else:
            pending = decisions.blocking(viewer, row.id or 0, row.source)
        decision_button(viewer, pending.verb, lambda: pending)
        st.button(
            "Stop following",
            key="once-stop",
            on_click=viewer.change,
            args=(lambda: sources.remove(desk.db, row.id or 0), f"No longer following {row.source}."),
            disabled=viewer.cannot_decide or row.standing in (Standing.BLOCKED, Standing.REMOVED),
        )
