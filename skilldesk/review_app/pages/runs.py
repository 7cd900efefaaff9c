"""The Runs page: the daily run, and what it found and spent."""

from operator import itemgetter

import streamlit as st

from skilldesk.daily.report import report_of
from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.summary import summary
from skilldesk.judge.llm.budget import spending_today
from skilldesk.judge.run import announcement
from skilldesk.queue.listing import funnel
from skilldesk.queue.predictions import predictions
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw, table
from skilldesk.store.tables import Candidate, Run
from skilldesk.store.vocabulary import RunStatus


def page(viewer: Viewer) -> None:
    desk = viewer.desk
    now, found, spend = st.columns([4, 3, 3], gap="large")
    with now:
        _status(viewer)
    with found:
        draw("heading", "From found to admitted")
        draw("bars", funnel(desk.db))
    with spend:
        draw("heading", "The judge")
        draw("spend", *spending_today(desk), desk.settings.judge.daily_budget_usd)
        for line in [announcement(desk), *(row.in_words for row in predictions(desk.db))]:
            draw("soft", line)
    _runs(viewer)


@st.fragment(run_every=1)
def _status(viewer: Viewer) -> None:
    desk, run = viewer.desk, next(iter(recent_runs(viewer.desk.db, 1)), None)
    is_running = bool(run and run.status == RunStatus.RUNNING)
    state = (run.id, run.status) if run else None
    if st.session_state.setdefault("run seen", state) != state and not viewer.is_confirming:
        st.session_state["run seen"] = state
        st.rerun()
    draw("heading", "The daily run")
    if run and is_running:
        draw("note", f"Running. {run.progress}…", "good")
    else:
        due = viewer.time(next_run(desk, search=viewer.clock.search))
        draw("soft", f"{summary(run.status, report_of(run))[0] if run and run.report else ''} The next is at {due}.")
    st.button(
        "Run now",
        on_click=viewer.change,
        args=(lambda: viewer.clock.tick(even_if_not_due=True), "The run has started."),
        type="primary",
        disabled=is_running or viewer.cannot_decide,
    )


def _runs(viewer: Viewer) -> None:
    if not (runs := recent_runs(viewer.desk.db)):
        return draw("soft", "There has been no run yet.")
    reports = {run.id: report_of(run) for run in runs}
    columns: Columns[Run] = {
        "Started": lambda run: viewer.time(run.started),
        "Status": "status",
        "New": lambda run: reports[run.id].new,
        "Changed": lambda run: reports[run.id].changed,
        "Skipped": lambda run: reports[run.id].skipped_count,
        "Failed": lambda run: reports[run.id].failed_count,
        "Judged by a model": lambda run: reports[run.id].judge.judged,
        "Left to judge": lambda run: reports[run.id].judge.left,
        "Cost": lambda run: f"${reports[run.id].judge.cost:.2f}",
    }
    report = reports[chosen_row(runs, columns, "id", 5).id]
    with viewer.desk.db.read() as session:
        unjudged = (session.get(Candidate, row.id) for row in report.judge.unjudged)
        names = {candidate.id: candidate.name for candidate in unjudged if candidate}
    problems: list[tuple[str, str, str, str | Link]] = [
        *(("failed", row.reason, row.source, "") for row in report.failed),
        *((row.stage, row.reason, "", "") for row in report.errors),
        *(("left to judge", why, "", "") for why in [report.judge.why_left] if why and not report.judge.error),
        *(("notice", text, "", "") for text in report.notices),
        *(
            ("unjudged", row.reason, "", Link(names[row.id], to("Review", candidate=row.id)))
            for row in report.judge.unjudged
            if row.id in names
        ),
        *(("skipped", row.reason, row.source, row.path) for row in report.skipped),
    ]
    if problems:
        why = {"Why": lambda problem: viewer.in_own_zone(problem[1])}
        table(problems, {"What": itemgetter(0), **why, "Source": itemgetter(2), "Skill": itemgetter(3)})
    return None
