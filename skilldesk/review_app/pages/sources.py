"""The Sources page: what is crawled, and what is not."""

import streamlit as st

from skilldesk.crawler import sources
from skilldesk.crawler.addresses import is_owner
from skilldesk.crawler.discovery.search import Search
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.sources import SourceRow
from skilldesk.crawler.watching import watch
from skilldesk.errors import SkilldeskError
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.dialogs.set_aside import block_dialog, unblock_dialog
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import change_button, change_form, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw
from skilldesk.store.vocabulary import SourceKind, Standing

_WATCHED = "It is watched. A run starts now, or after the one under way."
_ROWS_A_PAGE = 12
_COLUMNS: Columns[SourceRow] = {
    "Source": "source",
    "Standing": "standing_in_words",
    "Skills": lambda row: (
        Link(str(row.skills), to("Queue", q=row.source, state="any", exact="true")) if row.skills else 0
    ),
    "Admitted": "admitted",
    "Last result": "result",
    "Detail": "detail",
}


def page(viewer: Viewer) -> None:
    hint = "An owner, owner/repo, or a link"
    if not viewer.person.signed_in:
        hint += "; a git URL or a folder"
    with change_form(viewer, "Watch", lambda: _watch(viewer), _WATCHED):
        st.text_input("Watch a source", key="new source", placeholder=hint)
    rows = sources.list_sources(viewer.db)
    if not rows:
        draw("empty", "No source yet", "Name a repository of skills above, such as anthropics/skills.")
        return
    if len(rows) > _ROWS_A_PAGE:
        words = st.text_input("Search", live="300ms", key="among", bind="query-params").strip().lower()
        rows = [row for row in rows if words in f"{row.source} {row.standing} {row.result}".lower()]
    if not rows:
        draw("soft", "No source matches.")
        return
    chosen = chosen_row(rows, _COLUMNS, "source", _ROWS_A_PAGE)
    with side_by_side():
        _draw_buttons(viewer, chosen)
        draw("soft", chosen.source)
    if chosen.id and chosen.standing == Standing.WATCHED:
        _draw_team_form(viewer, chosen.id, chosen.collection)


def _draw_team_form(viewer: Viewer, source_id: int, collection: str) -> None:
    key = f"team-collection-{source_id}"

    def mark() -> None:
        sources.set_team_collection(viewer.db, source_id, st.session_state[key].strip())
        viewer.start_run()

    with change_form(viewer, "Save", mark, "Saved. The team's own skills come first for review."):
        hint = "Leave this empty for anyone else's"
        st.text_input(
            "If it is the team's own, the collection that its skills join", collection, key=key, placeholder=hint
        )


def _watch(viewer: Viewer) -> None:
    """Someone who has signed in is not at this machine, and may name only what is on GitHub."""
    desk = viewer.desk
    text = st.session_state["new source"].strip()
    github = GitHubApi(desk)
    if not is_owner(text, on_disk=not viewer.person.signed_in):
        watch(desk, github, text, only_github=viewer.person.signed_in)
    elif not Search(desk, github).watch_owner(text):
        raise SkilldeskError(f"No repository of skills was found for the owner {text}. Name one as {text}/REPO.")
    st.session_state["new source"] = ""
    viewer.start_run()


def _draw_buttons(viewer: Viewer, row: SourceRow) -> None:
    number = row.id or 0
    if row.standing == Standing.BLOCKED:
        decision_button(viewer, "Unblock", unblock_dialog(viewer, number, row.source))
        return

    def stop_following() -> None:
        if row.kind == "owner":
            sources.remove_named(viewer.desk, row.source)
        else:
            sources.remove(viewer.db, number)

    def follow_again() -> None:
        sources.follow_again(viewer.db, number)
        viewer.start_run()

    decision_button(viewer, "Block", block_dialog(viewer, number, row.source))
    if row.standing == Standing.REMOVED:
        may_follow = row.kind == SourceKind.GITHUB or not viewer.person.signed_in
        change_button(viewer, "Follow again", follow_again, _WATCHED, "once-follow", enabled=may_follow)
    else:
        done = f"No longer following {row.source}."
        change_button(viewer, "Stop following", stop_following, done, "once-follow")
