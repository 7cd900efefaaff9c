"""The Review page: today's shortlist, with one candidate in view."""

import streamlit as st

from skilldesk.judge.prepare import prepare
from skilldesk.profile.stored import load_profile
from skilldesk.profile.team import collections_in
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.patches.following import routed_name
from skilldesk.queue.updates.waiting import gone_upstream, update_ids
from skilldesk.registry.approvals import lapsed_proposals, waiting_proposals
from skilldesk.review_app.address import Link, candidate_link, number_parameter, parameter, to
from skilldesk.review_app.candidate.card import draw_card
from skilldesk.review_app.candidate.views import draw_views
from skilldesk.review_app.dialogs.admit import admit_dialog
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.dialogs.set_aside import block_dialog, reject_dialog, reopen_dialog, snooze_dialog
from skilldesk.review_app.pages import day
from skilldesk.review_app.pages.team import profile_tab
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.arrivals import draw_not_arrived
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.first_steps import draw_steps
from skilldesk.review_app.widgets.todays_list import changes_since_drawn
from skilldesk.shortlist.today import decided_today, shortlist
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import OPEN_STATES, Standing, State
from skilldesk.text.display import counted


def page(viewer: Viewer) -> None:
    group = _choose_group(viewer)
    listed = shortlist(viewer.desk, group)
    ids = [candidate.id for candidate, _ in listed]
    updated = update_ids(viewer.db)
    with st.container():
        _draw_what_comes_first(viewer, len(updated))
    _check_link(viewer)
    number = number_parameter("candidate") or next(iter(ids), 0)
    if parameter("view") == "summary" or not number:
        day.page(viewer, len(ids))
        return
    # In the address, the candidate in view has a link of its own and stays put when the list changes.
    if not parameter("candidate"):
        st.query_params["candidate"] = str(number)
    if prepare(viewer.desk, only=[number, *ids]):
        listed = shortlist(viewer.desk, group)
    with st.empty():
        if changed := changes_since_drawn(viewer, [candidate for candidate, _ in listed]):
            draw("note", changed, "info")
    details = viewer.details(number)
    side, main = st.container(key="split").columns([1, 4.2], gap="medium")
    with side:
        rows = [(candidate, routed_name(candidate), details.today.model_score(candidate)) for candidate, _ in listed]
        draw("shortlist", rows, number, decided_today(viewer.desk, group), updated)
    with main:
        _draw_buttons(viewer, details, ids)
        draw_card(viewer, details, next((why for candidate, why in listed if candidate.id == number), ""))
        draw_views(viewer, details)


def _draw_what_comes_first(viewer: Viewer, updates: int) -> None:
    """A revocation that has not arrived, then approvals, then updates."""
    draw_not_arrived(viewer)
    with viewer.db.read() as session:
        waiting = waiting_proposals(session)
        lapsed = lapsed_proposals(session, waiting)
        gone = gone_upstream(session)
    links = {
        Link(f"{counted(len(waiting), 'proposal')} for a second approver", to("Approvals"), tone="warning"): waiting,
        Link(counted(len(lapsed), "lapsed proposal"), to("Approvals")): lapsed,
        Link(counted(updates, "update"), to("Updates")): updates,
        Link(f"{counted(len(gone), 'entry', 'entries')} deleted upstream", to("Updates")): gone,
    }
    if due := [link for link in links if links[link]]:
        draw("needs_you", due)
    draw_steps(viewer)
    profile_tab.draw_invitation(viewer)


def _choose_group(viewer: Viewer) -> str:
    """Draws a tab for each group, if there are several, and returns the open one's collection or ''."""
    with viewer.db.read() as session:
        names = collections_in(load_profile(session))
    if parameter("group") not in names:
        st.query_params.pop("group", None)
    group = parameter("group")
    # The place is always there, so that what follows keeps its own on the page.
    with st.empty():
        if len(names) > 1:
            tabs = [
                Link(name or "Everyone", to("Review", group=name), is_current=name == group) for name in ("", *names)
            ]
            draw("tabs", tabs)
    return group


def _check_link(viewer: Viewer) -> None:
    # The place is always there, so that what follows keeps its own on the page and is not drawn afresh.
    with st.empty(), viewer.db.read() as session:
        if parameter("candidate") and not session.get(Candidate, number_parameter("candidate")):
            draw("note", "That link leads to no candidate; it may have been purged.", "warning")
            st.query_params.clear()


def neighbours(number: int, ids: list[int]) -> tuple[int, int]:
    """Returns the ids before and after this one, going round the list. They are 0 if it holds no other."""
    others = ids
    if number in ids:
        place = ids.index(number)
        others = ids[place + 1 :] + ids[:place]
    return (others[-1], others[0]) if others else (0, 0)


def _draw_buttons(viewer: Viewer, details: CandidateDetails, ids: list[int]) -> None:
    candidate = details.candidate
    source = details.source
    previous, following = neighbours(candidate.id, ids)
    is_open = candidate.state in OPEN_STATES
    is_allowed = source.standing != Standing.BLOCKED
    with side_by_side(gap="xsmall", key="actions"):
        admit = admit_dialog(viewer, candidate, following)
        decision_button(viewer, "Admit", admit, "A", is_main=True, enabled=is_open and is_allowed)
        decision_button(viewer, "Reject", reject_dialog(viewer, details, following), "X", enabled=is_open)
        decision_button(viewer, "Snooze", snooze_dialog(viewer, details, following), "S", enabled=is_open)
        block = block_dialog(viewer, source.id, source.location, next_candidate=0)
        decision_button(viewer, "Block source", block, "B", enabled=is_allowed)
        if candidate.state not in (State.WAITING, State.ADMITTED) and not candidate.pruned:
            decision_button(viewer, "Reopen", reopen_dialog(viewer, details), "O")
        moves = [
            candidate_link("Open the waiting version", details.newer),
            candidate_link("Previous", previous, key="K"),
            candidate_link("Next", following, key="J"),
        ]
        draw("moves", [link for link in moves if link.href])
