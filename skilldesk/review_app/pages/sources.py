"""The Sources page: what is crawled, and what is not."""

import streamlit as st

from skilldesk.crawler import sources
from skilldesk.crawler.addresses import is_owner
from skilldesk.crawler.discover import Search
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.sources import SourceRow
from skilldesk.crawler.watching import watch
from skilldesk.errors import SkilldeskError
from skilldesk.registry import decide
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import decisions
from skilldesk.review_app.widgets.confirming import decision_button, simply
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.store.vocabulary import SourceKind, Standing

_WATCHED = "It is watched. A run starts now, or after the one under way."


def page(viewer: Viewer) -> None:
    with st.form("add source", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "An owner, owner/repo, or a link" + ("" if viewer.person.signed_in else "; a git URL or a folder")
        st.text_input("Watch a source", key="new source", placeholder=hint)
        adding = (lambda: _watch(viewer), _WATCHED)
        st.form_submit_button("Watch", on_click=viewer.change, args=adding, disabled=viewer.cannot_decide)
    if not (rows := sources.list_sources(viewer.desk.db)):
        return draw("empty", "No source yet", "Name a repository of skills above, such as anthropics/skills.")
    words = st.text_input("Search", live="300ms", key="among", bind="query-params").lower() if rows[12:] else ""
    if not (rows := [row for row in rows if words.strip() in f"{row.source} {row.standing} {row.result}".lower()]):
        return draw("soft", "No source matches.")
    columns: Columns[SourceRow] = {
        "Source": "source",
        "Standing": "standing",
        "Skills": lambda row: (
            Link(str(row.skills), to("Queue", q=row.source, state="any", exact="true")) if row.skills else 0
        ),
        "Admitted": "admitted",
        "Last result": "result",
        "Detail": lambda row: viewer.in_own_zone(row.detail),
    }
    row = chosen_row(rows, columns, "source")
    with st.container(horizontal=True, vertical_alignment="center"):
        _actions(viewer, row)
        return draw("soft", row.source)


def _watch(viewer: Viewer) -> None:
    desk, text, is_remote = viewer.desk, st.session_state["new source"].strip(), viewer.person.signed_in
    github = GitHubApi(desk.db, desk.settings.github)
    if not is_owner(text, on_disk=not is_remote):
        watch(desk, github, text, only_github=is_remote)
    elif not Search(desk, github).owner(text):
        raise SkilldeskError(f"No repository of skills was found for the owner {text}. Name one as {text}/REPO.")
    st.session_state["new source"] = ""
    viewer.clock.tick(even_if_not_due=True)


def _actions(viewer: Viewer, row: SourceRow) -> None:
    desk, number = viewer.desk, row.id or 0

    def follow_again() -> None:
        sources.follow_again(desk.db, number)
        viewer.clock.tick(even_if_not_due=True)

    if row.standing == Standing.BLOCKED:
        pending = simply(
            "Unblock",
            row.source,
            "Its candidates may be listed again. It is crawled again only if it was followed before the block.",
            lambda why: decide.block(desk, viewer.person, number or row.source, why, blocked=False),
        )
        return decision_button(viewer, "Unblock", lambda: pending)
    decision_button(viewer, "Block", lambda: decisions.blocking(viewer, number, row.source))
    is_off = viewer.cannot_decide
    if row.standing == Standing.REMOVED:
        label, change = "Follow again", (follow_again, _WATCHED)
        is_off |= viewer.person.signed_in and row.kind != SourceKind.GITHUB
    else:
        label, change = (
            "Stop following",
            (lambda: sources.remove(desk.db, number), f"No longer following {row.source}."),
        )
    st.button(label, key="once-follow", on_click=viewer.change, args=change, disabled=is_off)
    return None
