"""The Runs page: the daily run, and what it found and spent."""

from collections.abc import Iterator
from typing import NamedTuple

import streamlit as st

from skilldesk.backends.choice import has_model
from skilldesk.daily.report import RunReport, report_of
from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.summary import backlog_lines, summary
from skilldesk.judge.llm.budget import spending_today
from skilldesk.judge.run import announcement
from skilldesk.review_app.address import Link, candidate_link
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw, table
from skilldesk.review_app.widgets.following import follow
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Run
from skilldesk.store.vocabulary import RunStatus


class _Row(NamedTuple):
    id: int
    run: Run
    report: RunReport


class _Problem(NamedTuple):
    what: str
    why: str
    source: str = ""
    skill: str | Link = ""


def page(viewer: Viewer) -> None:
    desk = viewer.desk
    follow(viewer, lambda: [(run.id, run.status, run.progress) for run in recent_runs(viewer.db, 1)])
    status, spend = st.columns([3, 2], gap="large")
    with status:
        _draw_status(viewer)
    with spend:
        draw("heading", "The judge")
        if has_model(desk.settings.judge):
            draw("spend", *spending_today(desk), desk.settings.judge.daily_budget_usd)
        draw("soft", announcement(desk))
    _draw_runs(viewer)


def _draw_status(viewer: Viewer) -> None:
    run = next(iter(recent_runs(viewer.db, 1)), None)
    draw("heading", "The daily run")
    is_running = bool(run and run.status == RunStatus.RUNNING)
    if run and is_running:
        draw("note", f"Running. {run.progress}…", "good")
    else:
        headline = summary(run.status, report_of(run))[0] if run and run.report else ""
        due = viewer.time(next_run(viewer.desk, search=viewer.clock.search))
        draw("soft", f"{headline} The next is at {due}.")
        if run and (backlog := backlog_lines(report_of(run))):
            draw("soft", " ".join(backlog))
    st.button(
        "Run now",
        on_click=viewer.change,
        args=(viewer.start_run, "The run has started."),
        type="primary",
        disabled=is_running or viewer.cannot_decide,
    )


def _draw_runs(viewer: Viewer) -> None:
    rows = [_Row(run.id, run, report_of(run)) for run in recent_runs(viewer.db)]
    if not rows:
        draw("soft", "There has been no run yet.")
        return
    columns: Columns[_Row] = {
        "Started": lambda row: viewer.time(row.run.started),
        "Status": "run.status",
        "New": "report.new",
        "Changed": "report.changed",
        "Skipped": "report.skipped_count",
        "Failed": "report.failures",
        "Judged by a model": "report.judge.judged",
        "Cost": lambda row: f"${row.report.judge.cost:.2f}",
    }
    shown = chosen_row(rows, columns, "id", 5) or rows[0]
    if problems := list(_problems_in(viewer.db, shown.report)):
        draw("heading", f"From the run of {viewer.time(shown.run.started)}")
        table(problems, {"What": "what", "Why": "why", "Source": "source", "Skill": "skill"})


def _problems_in(db: Database, report: RunReport) -> Iterator[_Problem]:
    for failure in report.failed:
        yield _Problem("failed", failure.reason, failure.source)
    for error in report.errors:
        yield _Problem(error.stage, error.reason)
    if report.judge.why_left and not report.judge.error:
        yield _Problem("left to judge", report.judge.why_left)
    for notice in report.notices:
        yield _Problem("notice", notice)
    with db.read() as session:
        for unjudged in report.judge.unjudged:
            if candidate := session.get(Candidate, unjudged.id):
                yield _Problem("unjudged", unjudged.reason, skill=candidate_link(candidate.name, candidate.id))
    for skipped in report.skipped:
        yield _Problem("skipped", skipped.reason, skipped.source, skipped.path)
