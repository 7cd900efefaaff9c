"""The skills that teammates have suggested, and the form that suggests one, which viewers may use too."""

from functools import partial

import streamlit as st

from skilldesk.crawler import consent
from skilldesk.crawler.suggestions import suggest
from skilldesk.errors import SkilldeskError
from skilldesk.protocol.suggestion import Proposal, SuggestionRow
from skilldesk.queue.suggested import awaiting_curator, list_suggestions
from skilldesk.review_app.address import candidate_link
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.controls import change_button, fields_side_by_side, side_by_side
from skilldesk.review_app.widgets.drawing import Columns, draw, table
from skilldesk.review_app.widgets.following import follow
from skilldesk.text.display import visible

# The fields' keys.
_SOURCE = "suggested source"
_REASON = "suggested reason"


def tab(viewer: Viewer) -> None:
    with st.form("suggest", border=False), fields_side_by_side():
        st.text_input("A skill's address", key=_SOURCE, max_chars=2000, placeholder="owner/repo, or its folder's page")
        st.text_input("Why the team should have it", key=_REASON, max_chars=2000)
        st.form_submit_button("Suggest", on_click=_send, args=(viewer,))
    follow(viewer, partial(list_suggestions, viewer.db))
    if rows := list_suggestions(viewer.db):
        _draw_suggestions(viewer, rows)
    else:
        advice = "Anyone who can open this page can suggest a skill, as can a laptop with “skilldesk suggest”."
        draw("empty", "No suggestions yet", advice)


def _send(viewer: Viewer) -> None:
    source = st.session_state[_SOURCE].strip()
    reason = st.session_state[_REASON].strip()
    try:
        viewer.must_be_signed_in()
        if not (source and reason):
            raise SkilldeskError("Give an address and a reason.")
        proposal = Proposal(source=source, reason=reason, by=viewer.person.name.lower())
        suggest(viewer.db, viewer.desk.settings, proposal, is_verified=viewer.person.signed_in)
    except SkilldeskError as error:
        say(str(error), "alarm")
    else:
        st.session_state[_SOURCE] = st.session_state[_REASON] = ""
        say("Suggested. Once it is crawled it waits at the front of the queue.")


def _draw_suggestions(viewer: Viewer, rows: list[SuggestionRow]) -> None:
    waiting = {row.id: row for row in awaiting_curator(viewer.db)}
    if waiting and viewer.is_reviewer:
        st.caption(f"Each of these is private or missing, and waits for you to agree. {consent.WHAT_READING_DOES}")
        for row in waiting.values():
            _ask_consent(viewer, row)
    columns: Columns[SuggestionRow] = {
        "When": lambda row: viewer.time(row.at),
        "Who": lambda row: row.by if row.is_verified else f"{row.by} (own word)",
        "Address": "source",
        "Why": "reason",
        "What became of it": lambda row: candidate_link(row.outcome, row.skills[0].id if row.skills else None),
    }
    table(rows, columns)


def _ask_consent(viewer: Viewer, row: SuggestionRow) -> None:
    allow = partial(consent.allow, viewer.db, row.id)
    decline = partial(consent.decline, viewer.db, row.id)
    with side_by_side():
        st.text(visible(f"{row.source}, from {row.by}"))
        change_button(viewer, "Read it", allow, f"{row.source} will be read in a moment.", f"allow-{row.id}")
        change_button(viewer, "Decline", decline, f"{row.source} stays unread.", f"decline-{row.id}")
