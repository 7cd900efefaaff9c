"""The Review page: today's shortlist, with one candidate in view."""

from collections.abc import Callable

import streamlit as st

from skilldesk.judge.prepare import prepare
from skilldesk.queue.details import CandidateDetails
from skilldesk.registry.plan import routed_name
from skilldesk.registry.undoing import last_undoable
from skilldesk.review_app.address import Link, asked, asked_number, to
from skilldesk.review_app.pages import day, profile_tab, updates
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import card, decisions, evidence
from skilldesk.review_app.widgets.confirming import Pending, decision_button
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.shortlist.today import decided_today, shortlist
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import OPEN_STATES, Standing, State


def page(viewer: Viewer) -> None:
    listed = shortlist(viewer.desk)
    ids = [candidate.id for candidate, _ in listed]
    with st.container(horizontal=True, key="invitations"):
        profile_tab.draw_invitation(viewer)
        updates.draw_reminder(viewer)
    # Always there, so that what follows keeps its place on the page and is not drawn afresh.
    above = st.empty()
    if asked("candidate") and not _exists(viewer, asked_number("candidate")):
        with above:
            draw("note", "That link leads to no candidate; it may have been purged.", "warning")
        st.query_params.clear()
    if asked("view") == "summary" or not (number := asked_number("candidate") or next(iter(ids), 0)):
        return day.page(viewer, len(ids))
    # In the address, the candidate in view has a link of its own and stays put when the list changes.
    if not asked("candidate"):
        st.query_params["candidate"] = str(number)
    if prepare(viewer.desk, only=[number, *ids]):
        listed = shortlist(viewer.desk)
    known = viewer.details(number)
    with st.container(key="split"):
        side, main = st.columns([1, 4.2], gap="medium")
    with side:
        rows = [(candidate, routed_name(candidate), known.today.score(candidate)) for candidate, _ in listed]
        draw("shortlist", rows, number, decided_today(viewer.desk))
    with main:
        _buttons(viewer, known, ids)
        why = next((why for candidate, why in listed if candidate.id == number), "")
        card.draw_card(viewer, known, "It was listed before it was deleted upstream." if why and known.gone else why)
        evidence.draw_views(viewer, known)
    return None


def _exists(viewer: Viewer, number: int) -> bool:
    with viewer.desk.db.read() as session:
        return session.get(Candidate, number) is not None


def _buttons(viewer: Viewer, known: CandidateDetails, ids: list[int]) -> None:
    candidate, source = known.candidate, known.source
    place = ids.index(candidate.id) if candidate.id in ids else -1
    others = ids[place + 1 :] + ids[: max(place, 0)]
    following, previous = (others[0], others[-1]) if others else (0, 0)

    def opens(label: str, key: str, pending: Callable[[], Pending], possible: bool = True) -> None:
        decision_button(viewer, label, pending, shortcut=key, is_main=label == "Admit", possible=possible)

    is_open, is_blocked = candidate.state in OPEN_STATES, source.standing == Standing.BLOCKED
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="actions"):
        opens("Admit", "A", lambda: decisions.admitting(viewer, known, following), is_open and not is_blocked)
        opens("Reject", "X", lambda: decisions.rejecting_one(viewer, known, following), is_open)
        opens("Snooze", "S", lambda: decisions.snoozing(viewer, known, following), is_open)
        opens("Block source", "B", lambda: decisions.blocking(viewer, source.id, source.location, 0), not is_blocked)
        last = last_undoable(viewer.desk.db, viewer.person.name)
        opens("Undo", "U", lambda: decisions.undoing(viewer, last, last[0].candidate_id or 0), bool(last))
        if candidate.state not in (State.WAITING, State.ADMITTED) and not candidate.pruned:
            opens("Reopen", "O", lambda: decisions.reopening(viewer, known))
        moves = (("Open the waiting version", "", known.newer), ("Previous", "K", previous), ("Next", "J", following))
        draw("moves", [Link(label, to("Review", candidate=target), key) for label, key, target in moves if target])
