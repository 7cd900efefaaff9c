"""Suggestions. Viewers may make them too."""

import streamlit as st

from skilldesk.crawler.suggestions import suggest
from skilldesk.errors import SkilldeskError
from skilldesk.queue.suggested import list_suggestions
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.drawing import Columns, draw, table
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.skills.suggestion import Proposal, SuggestionRow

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
        table(list_suggestions(viewer.desk.db) if is_unread else rows, columns)

    return draw_rows()
