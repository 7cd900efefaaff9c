"""A candidate's last trial, with its answers side by side, and the button that runs one."""

from functools import partial

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.judge.trials.plan import TrialPlan, plan_trial
from skilldesk.judge.trials.run import is_under_way, run_trial
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.trial_results import result_of, stored_trials
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.following import follow
from skilldesk.store.vocabulary import Conclusion


def draw_trial(viewer: Viewer, details: CandidateDetails) -> None:
    is_running = partial(is_under_way, viewer.db, details.candidate.digest)
    if is_running():
        follow(viewer, is_running)
        draw("note", "A trial of it is under way. Its result will appear here.", "good")
    else:
        _draw_button(viewer, details)
    with viewer.db.read() as session:
        trials = stored_trials(session, details.candidate.digest)
    if trials:
        last, *earlier = trials
        draw("trial", result_of(last), last.pairs)
        draw("bullets", "Other trials", [f"{viewer.time(old.at)}: {result_of(old).in_words}" for old in earlier])


def _try(plan: TrialPlan) -> None:
    trial = run_trial(plan)
    if trial.conclusion == Conclusion.CANNOT_TELL:
        raise SkilldeskError(f"The trial cannot tell. {trial.caveat} It cost ${trial.cost:.4f}.")


def _draw_button(viewer: Viewer, details: CandidateDetails) -> None:
    number = details.candidate.id
    against_admitted = False
    if details.admitted:
        against_admitted = st.toggle("Against the admitted version", True, key=f"against-{number}")
    try:
        plan = plan_trial(viewer.desk, details, against_admitted=against_admitted)
    except SkilldeskError as error:
        draw("soft", str(error))
        return
    if plan.cost.cannot_tell:
        draw("soft", f"A trial cannot tell. {plan.cost.cannot_tell}")
        return
    draw("soft", f"A model does the same tasks with and without it, and they are compared blind. {plan.cost.in_words}")
    if plan.cost.cannot_afford:
        return
    if st.button("Run a trial", key=f"trial-{number}", disabled=viewer.cannot_decide):
        with st.spinner("Trying it; this takes a minute or two", show_time=True):
            viewer.change(lambda: _try(plan), "The trial has ended. It decides nothing.")
        st.rerun()
