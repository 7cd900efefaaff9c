"""Suggestions. Viewers may make them too."""

from functools import partial

import streamlit as st

from skilldesk.crawler import consent
from skilldesk.crawler.suggestions import suggest
from skilldesk.errors import SkilldeskError
from skilldesk.protocol.suggestion import Proposal, SuggestionRow
from skilldesk.queue.suggested import awaiting_curator, list_suggestions
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.drawing import Columns, draw, table
from skilldesk.text.display import visible

_SOURCE, _REASON = "suggested source", "suggested reason"


def tab(viewer: Viewer) -> None:
    with st.form("suggest", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("A skill's address", key=_SOURCE, max_chars=2000, placeholder="owner/repo, or its folder's page")
        st.text_input("Why the team should have it", key=_REASON, max_chars=2000)
        st.form_submit_button("Suggest", on_click=_send, args=(viewer,))
    _suggestions(viewer)


def _send(viewer: Viewer) -> None:
    source, reason = st.session_state[_SOURCE].strip(), st.session_state[_REASON].strip()
    try:
        viewer.must_be_signed_in()
        if not (source and reason):
            raise SkilldeskError("Give an address and a reason.")
        suggest(viewer.desk.db, viewer.desk.settings, Proposal(source=source, reason=reason, by=viewer.person.name))
    except SkilldeskError as error:
        say(str(error), "alarm")
    else:
        st.session_state[_SOURCE] = st.session_state[_REASON] = ""
        say("Suggested. Once it is crawled it waits at the front of the queue.")


def _suggestions(viewer: Viewer) -> None:
    if not (rows := list_suggestions(viewer.desk.db)):
        advice = "Anyone who can open this page can suggest a skill, as can a laptop with “skilldesk suggest”."
        return draw("empty", "No suggestions yet", advice)
    waiting = {row.id: row for row in awaiting_curator(viewer.desk.db)}
    if waiting and viewer.is_reviewer:
        _ask_curator(viewer, list(waiting.values()))
    columns: Columns[SuggestionRow] = {
        "When": lambda row: viewer.time(row.at),
        "Who": "by",
        "Address": "source",
        "Why": "reason",
        "What became of it": lambda row: Link(
            row.outcome, to("Review", candidate=row.skills[0].id) if row.skills else ""
        ),
    }
    is_unread = any(not (row.crawled or row.problem) for row in rows)

    @st.fragment(run_every=2 if is_unread and not viewer.is_confirming else None)
    def draw_rows() -> None:
        current = list_suggestions(viewer.desk.db) if is_unread else rows
        # The curator's buttons are outside this fragment, so that their messages are drawn.
        if any(row.awaits_curator and row.id not in waiting for row in current):
            st.rerun()
        table(current, columns)

    return draw_rows()


def _ask_curator(viewer: Viewer, rows: list[SuggestionRow]) -> None:
    db = viewer.desk.db
    is_off = viewer.cannot_decide
    st.caption(f"Each of these is private or missing, and waits for you to agree. {consent.WHAT_READING_DOES}")
    for row in rows:
        allow = (partial(consent.allow, db, row.id), f"{row.source} will be read in a moment.")
        decline = (partial(consent.decline, db, row.id), f"{row.source} stays unread.")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(visible(f"{row.source}, from {row.by}"))
            st.button("Read it", key=f"once-allow-{row.id}", on_click=viewer.change, args=allow, disabled=is_off)
            st.button("Decline", key=f"once-decline-{row.id}", on_click=viewer.change, args=decline, disabled=is_off)
