"""The Review page: today's shortlist, with one candidate in view."""

from collections.abc import Callable

import streamlit as st

from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.webhook import summary
from skilldesk.judge.claude import has_key
from skilldesk.judge.prepare import prepare
from skilldesk.queue.dossier import Dossier, dossier
from skilldesk.queue.listing import row_of, waiting_count
from skilldesk.queue.scores import score_of
from skilldesk.queue.shortlist import decided_today, shortlist
from skilldesk.registry.entries import last_undoable
from skilldesk.registry.plan import routed_name
from skilldesk.review_app import decisions, evidence
from skilldesk.review_app.confirming import Pending, ask
from skilldesk.review_app.drawing import draw, local_time
from skilldesk.review_app.visit import Visit
from skilldesk.store.tables import OPEN_STATES, Candidate


def page(visit: Visit) -> None:
    listed = shortlist(visit.desk)
    ids = [candidate.id for candidate, _ in listed]
    asked = st.query_params.get("candidate", "")
    if asked and not _exists(visit, asked):
        draw("note", "That link leads to no candidate; it may have been purged.", "warning")
        del st.query_params["candidate"]
        asked = ""
    if not (number := int(asked) if asked else next(iter(ids), 0)):
        return _nothing_listed(visit)
    # In the address, the candidate in view has a link of its own and stays put when the list changes.
    if asked != str(number):
        _view(number)
    prepare(visit.desk, only=[number])
    known = dossier(visit.desk, number)
    side, main = st.columns([1, 4.2], gap="medium")
    with side:
        _list(visit, [candidate for candidate, _ in listed], number)
    with main:
        _buttons(visit, known, ids)
        why = next((why for candidate, why in listed if candidate.id == number), "")
        draw("candidate", known, row_of(known.candidate, known.source.location), why, has_key())
        evidence.draw_views(visit, known)
    return None


def _exists(visit: Visit, asked: str) -> bool:
    with visit.desk.read() as session:
        return asked.isdecimal() and len(asked) < 10 and session.get(Candidate, int(asked)) is not None


def _view(number: int) -> None:
    st.query_params["candidate"] = str(number)


def _list(visit: Visit, candidates: list[Candidate], viewed: int) -> None:
    draw("progress", len(candidates), decided_today(visit.desk))
    with st.container(key="shortlist", gap=None):
        for position, candidate in enumerate(candidates):
            score = score_of(candidate)
            st.button(
                f"`{'–' if score is None else score}` {routed_name(candidate)}",
                key=f"listed-{position}",
                on_click=_view,
                args=(candidate.id,),
                type="secondary" if candidate.id == viewed else "tertiary",
                icon=":material/warning:" if candidate.alarms else None,
                icon_position="right",
                width="stretch",
                wrap=False,
            )


def _buttons(visit: Visit, known: Dossier, ids: list[int]) -> None:
    candidate, source = known.candidate, known.source
    place = ids.index(candidate.id) if candidate.id in ids else -1
    others = ids[place + 1 :] + ids[: max(place, 0)]
    following, previous = (others[0], others[-1]) if others else (0, 0)

    def opens(label: str, key: str, pending: Callable[[], Pending], possible: bool = True) -> None:
        st.button(
            label,
            on_click=lambda: ask(pending()),
            shortcut=key,
            type="primary" if label == "Admit" else "secondary",
            disabled=visit.cannot_decide or not possible,
            key=label.lower().replace(" ", "-"),
        )

    is_open = candidate.state in OPEN_STATES
    with st.container(horizontal=True, gap="xsmall"):
        opens("Admit", "A", lambda: decisions.admitting(visit, known, following), is_open)
        opens("Reject", "X", lambda: decisions.rejecting_one(visit, known, following), is_open)
        opens("Snooze", "S", lambda: decisions.snoozing(visit, known, following), is_open)
        can_block = source.standing != "blocked"
        opens("Block source", "B", lambda: decisions.blocking(visit, source.id, source.location, 0), can_block)
        if candidate.state not in ("waiting", "admitted") and not candidate.pruned:
            opens("Reopen", "O", lambda: decisions.reopening(visit, known))
        if known.newer:
            st.button("Open the waiting version", on_click=_view, args=(known.newer,))
        st.space("stretch")
        _undo_button(visit)
        for label, key, target in (("Previous", "K", previous), ("Next", "J", following)):
            is_off = visit.is_confirming or not target
            st.button(label, on_click=_view, args=(target,), shortcut=key, disabled=is_off, key=label.lower())


def _undo_button(visit: Visit) -> None:
    last = last_undoable(visit.desk, visit.person.name)
    pending = last and decisions.undoing(visit, last, last[0].candidate_id or 0)
    st.button("Undo", on_click=ask, args=(pending,), shortcut="U", disabled=visit.cannot_decide or not last, key="undo")


def _nothing_listed(visit: Visit) -> None:
    desk, done = visit.desk, decided_today(visit.desk)
    if not done:
        return _waiting_for_a_run(visit)
    waiting, due = (
        waiting_count(desk),
        local_time(next_run(desk, search=visit.clock.search), desk.settings.daily.timezone),
    )
    draw(
        "empty",
        "That is today's list done",
        f"{done:,} dealt with, {waiting:,} still waiting. The next run is at {due}.",
    )
    with st.container(horizontal=True):
        st.button(
            "Show me more",
            on_click=visit.change,
            args=(lambda: shortlist(desk, more=True), "The list now holds whatever else is worth a look."),
            type="primary",
            disabled=visit.cannot_decide or not waiting,
        )
        _undo_button(visit)
    return None


@st.fragment(run_every=2)
def _waiting_for_a_run(visit: Visit) -> None:
    if shortlist(visit.desk):
        st.rerun()
    run = next(iter(recent_runs(visit.desk, 1)), None)
    if not run or run.status == "running":
        doing = run.progress if run else "Starting"
        draw("empty", "Looking for skills", f"{doing}. The first candidates appear here as soon as they are scored.")
    else:
        advice = "Add a repository or a folder on the Runs page, or see how it works with “skilldesk up --demo”."
        draw("empty", "Nothing to review yet", advice)
        draw("bullets", "The last run", summary(run) if run.report else ["It was interrupted."])
        st.page_link(visit.pages["Runs"], label="Go to Runs")
    if not has_key():
        draw(
            "soft", "No ANTHROPIC_API_KEY is set, so scores come from the local judge, which reads form and not truth."
        )
