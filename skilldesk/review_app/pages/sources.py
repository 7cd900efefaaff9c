"""The Sources page: what is crawled, and what is not."""

import streamlit as st

from skilldesk.crawler import sources
from skilldesk.crawler.addresses import is_owner
from skilldesk.crawler.discovery.search import Search
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.sources import SourceRow
from skilldesk.crawler.watching import watch
from skilldesk.errors import SkilldeskError
from skilldesk.queue.listing import counts_by_source
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.dialogs.set_aside import block_dialog, unblock_dialog
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import change_button, change_form, search_box, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, chosen_panel, chosen_row, draw
from skilldesk.review_app.widgets.following import follow
from skilldesk.store.vocabulary import SourceKind, Standing

_WATCHED = "It is watched. A run starts now, or after the one under way."
_ROWS_A_PAGE = 12


def page(viewer: Viewer) -> None:
    hint = "An owner, owner/repo, or a link"
    if not viewer.person.signed_in:
        hint += "; a git URL or a folder"
    with change_form(viewer, "Watch", lambda: _watch(viewer), _WATCHED):
        st.text_input("Watch a source", key="new source", placeholder=hint)
    follow(viewer, lambda: (sources.list_sources(viewer.db), counts_by_source(viewer.db)))
    rows = sources.list_sources(viewer.db)
    if not rows:
        draw("empty", "No source yet", "Name a repository of skills above, such as anthropics/skills.")
        return
    if len(rows) > _ROWS_A_PAGE:
        words = search_box("A name, a standing or a result", "among").lower()
        rows = [row for row in rows if words in f"{row.source} {row.standing} {row.result}".lower()]
    if not rows:
        draw("soft", "No source matches.")
    elif chosen := chosen_row(rows, _columns(viewer), "identity", _ROWS_A_PAGE):
        with chosen_panel():
            draw("heading", chosen.source)
            with side_by_side():
                _draw_buttons(viewer, chosen)
            if chosen.id and chosen.standing == Standing.WATCHED:
                _draw_team_form(viewer, chosen.id, chosen.collection)
    else:
        draw("soft", "Choose a source to block it, stop following it or mark it as the team's own.")


def _columns(viewer: Viewer) -> Columns[SourceRow]:
    counts = counts_by_source(viewer.db)

    def candidates(row: SourceRow) -> Link:
        count = counts.get(row.id or 0, 0)
        return Link(f"{count:,}", to("Queue", source=row.id or 0, state="any") if count else "")

    return {
        "Source": "source",
        "Folders": lambda row: ", ".join(row.folders) or "all",
        "Standing": "standing_in_words",
        "Candidates": candidates,
        "Admitted": "admitted",
        "Last result": lambda row: f"{row.result}. {row.detail}" if row.detail else row.result,
    }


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
        change_button(viewer, "Follow again", follow_again, _WATCHED, "follow", enabled=may_follow)
    else:
        done = f"No longer following {row.source}."
        change_button(viewer, "Stop following", stop_following, done, "follow")
