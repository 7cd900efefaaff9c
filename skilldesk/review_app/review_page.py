"""The Review page: today's shortlist, with one candidate in view."""

from collections.abc import Callable

import streamlit as st

from skilldesk.daily.report import report_of
from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.summary import summary
from skilldesk.judge.backends.anthropic_api import has_key
from skilldesk.judge.prepare import prepare
from skilldesk.queue.details import CandidateDetails, details_of
from skilldesk.queue.listing import waiting_count
from skilldesk.queue.scores import score_of
from skilldesk.queue.shortlist import decided_today, shortlist
from skilldesk.registry.plan import routed_name
from skilldesk.registry.undoing import last_undoable
from skilldesk.review_app import decisions, evidence
from skilldesk.review_app.confirming import Pending, decision_button
from skilldesk.review_app.drawing import draw
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import OPEN_STATES, Standing, State


def page(viewer: Viewer) -> None:
    listed = shortlist(viewer.desk)
    ids = [candidate.id for candidate, _ in listed]
    asked = st.query_params.get("candidate", "")
    if asked and not _exists(viewer, asked):
        draw("note", "That link leads to no candidate; it may have been purged.", "warning")
        del st.query_params["candidate"]
        asked = ""
    if not (number := int(asked) if asked else next(iter(ids), 0)):
        return _nothing_listed(viewer)
    # In the address, the candidate in view has a link of its own and stays put when the list changes.
    if asked != str(number):
        _view(number)
    prepare(viewer.desk, only=[number])
    known = details_of(viewer.desk.db, number)
    side, main = st.columns([1, 4.2], gap="medium")
    with side:
        _list(viewer, [candidate for candidate, _ in listed], number)
    with main:
        _buttons(viewer, known, ids)
        why = next((why for candidate, why in listed if candidate.id == number), "")
        draw("candidate", known, known.row, why, has_key())
        evidence.draw_views(viewer, known)
    return None


def _exists(viewer: Viewer, asked: str) -> bool:
    with viewer.desk.db.read() as session:
        return asked.isdecimal() and len(asked) < 10 and session.get(Candidate, int(asked)) is not None


def _view(number: int) -> None:
    st.query_params["candidate"] = str(number)


def _list(viewer: Viewer, candidates: list[Candidate], viewed: int) -> None:
    draw("progress", len(candidates), decided_today(viewer.desk))
    with st.container(key="shortlist", gap=None):
        for position, candidate in enumerate(candidates):
            score = score_of(candidate)
            st.button(
                f"`{'–' if score is None else score}` {routed_name(candidate)}",
                key=f"moves-listed-{position}",
                on_click=_view,
                args=(candidate.id,),
                type="secondary" if candidate.id == viewed else "tertiary",
                icon=":material/warning:" if candidate.alarms else None,
                icon_position="right",
                width="stretch",
                wrap=False,
            )


def _buttons(viewer: Viewer, known: CandidateDetails, ids: list[int]) -> None:
    candidate, source = known.candidate, known.source
    place = ids.index(candidate.id) if candidate.id in ids else -1
    others = ids[place + 1 :] + ids[: max(place, 0)]
    following, previous = (others[0], others[-1]) if others else (0, 0)

    def opens(label: str, key: str, pending: Callable[[], Pending], possible: bool = True) -> None:
        decision_button(viewer, label, pending, shortcut=key, is_main=label == "Admit", possible=possible)

    is_open = candidate.state in OPEN_STATES
    with st.container(horizontal=True, gap="xsmall"):
        opens("Admit", "A", lambda: decisions.admitting(viewer, known, following), is_open)
        opens("Reject", "X", lambda: decisions.rejecting_one(viewer, known, following), is_open)
        opens("Snooze", "S", lambda: decisions.snoozing(viewer, known, following), is_open)
        can_block = source.standing != Standing.BLOCKED
        opens("Block source", "B", lambda: decisions.blocking(viewer, source.id, source.location, 0), can_block)
        if candidate.state not in (State.WAITING, State.ADMITTED) and not candidate.pruned:
            opens("Reopen", "O", lambda: decisions.reopening(viewer, known))
        if known.newer:
            st.button("Open the waiting version", on_click=_view, args=(known.newer,))
        st.space("stretch")
        _undo_button(viewer)
        for label, key, target in (("Previous", "K", previous), ("Next", "J", following)):
            is_off = viewer.is_confirming or not target
            st.button(label, on_click=_view, args=(target,), shortcut=key, disabled=is_off, key=f"moves-{key}")


def _undo_button(viewer: Viewer) -> None:
    last = last_undoable(viewer.desk.db, viewer.person.name)
    decision_button(
        viewer,
        "Undo",
        lambda: decisions.undoing(viewer, last, last[0].candidate_id or 0),
        shortcut="U",
        possible=bool(last),
    )


def _nothing_listed(viewer: Viewer) -> None:
    desk, done = viewer.desk, decided_today(viewer.desk)
    if not done:
        return _waiting_for_a_run(viewer)
    waiting, due = (waiting_count(desk.db), viewer.time(next_run(desk, search=viewer.clock.search)))
    draw(
        "empty",
        "That is today's list done",
        f"{done:,} dealt with, {waiting:,} still waiting. The next run is at {due}.",
    )
    with st.container(horizontal=True):
        st.button(
            "Show me more",
            on_click=viewer.change,
            args=(lambda: shortlist(desk, more=True), "The list now holds whatever else is worth a look."),
            type="primary",
            disabled=viewer.cannot_decide or not waiting,
        )
        _undo_button(viewer)
    return None


@st.fragment(run_every=2)
def _waiting_for_a_run(viewer: Viewer) -> None:
    if shortlist(viewer.desk):
        st.rerun()
    run = next(iter(recent_runs(viewer.desk.db, 1)), None)
    if not run or run.status == "running":
        doing = run.progress if run else "Starting"
        draw("empty", "Looking for skills", f"{doing}. The first candidates appear here as soon as they are scored.")
    else:
        advice = "Add a repository or a folder on the Runs page, or see how it works with “skilldesk up --demo”."
        draw("empty", "Nothing to review yet", advice)
        draw("bullets", "The last run", summary(run.status, report_of(run)) if run.report else ["It was interrupted."])
        st.page_link(viewer.pages["Runs"], label="Go to Runs")
    if not has_key():
        draw(
            "soft", "No ANTHROPIC_API_KEY is set, so scores come from the local judge, which reads form and not truth."
        )
