"""Today's list as this tab last drew it, so that it never changes without a word."""

import streamlit as st
from sqlmodel import col

from skilldesk.queue.rows import summaries
from skilldesk.review_app.address import parameter
from skilldesk.review_app.viewer import Viewer
from skilldesk.shortlist.today import shortlist
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import State
from skilldesk.text.display import counted, first_few

_MOST_NAMED = 4


def _key() -> str:
    return f"listed for {parameter('group')}"


def changes_since_drawn(viewer: Viewer, listed: list[Candidate]) -> str:
    """Returns a sentence if any candidate has left the list undecided, or ''."""
    ids = [candidate.id for candidate in listed]
    before = st.session_state.get(_key())
    st.session_state[_key()] = ids
    if not before:
        return ""
    with viewer.db.read() as session:
        is_missing = col(Candidate.id).in_(set(before) - set(ids))
        left = [row.name for row in summaries(session, is_missing, col(Candidate.state) == State.WAITING)]
    if not left:
        return ""
    joined = len(set(ids) - set(before))
    ending = f", and {counted(joined, 'candidate')} joined" if joined else ""
    return f"The list has changed. {first_few(left, _MOST_NAMED)} went back to the queue{ending}."


def next_still_listed(viewer: Viewer, number: int) -> int:
    """Returns this candidate, or the first after it that the last decision has left on the list, or 0."""
    before = st.session_state.get(_key(), [])
    following = before[before.index(number) :] if number in before else [number]
    listed = {candidate.id for candidate, _ in shortlist(viewer.desk, parameter("group"))}
    return next((one for one in following if one in listed), 0)
