"""The Runs page: the daily run, what it found and spent, sources, wants and the decision log."""

from operator import itemgetter

import streamlit as st

from skilldesk.crawler import sources
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.watching import watch
from skilldesk.daily.report import report_of
from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.summary import summary
from skilldesk.judge.budget import spending_today
from skilldesk.judge.run import announcement
from skilldesk.queue import wants
from skilldesk.queue.listing import funnel
from skilldesk.queue.predictions import predictions
from skilldesk.registry import decide
from skilldesk.registry.entries import decision_log
from skilldesk.review_app import decisions
from skilldesk.review_app.confirming import ask, simply
from skilldesk.review_app.drawing import Columns, chosen_row, draw, table
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.tables import Run
from skilldesk.store.vocabulary import RunStatus, Standing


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
    views = {"Runs": _runs, "Sources": _sources, "Wants": _wants, "Decisions": _log}
    for tab, view in zip(st.tabs(list(views), key="runs-tab", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(viewer)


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
        "Cost, $": lambda run: reports[run.id].judge.cost,
    }
    report = reports[chosen_row(runs, columns, "id", 5).id]
    problems = [
        *(("failed", row.reason, row.source, "") for row in report.failed),
        *((row.stage, row.reason, "", "") for row in report.errors),
        *(("left to judge", why, "", "") for why in [report.judge.why_left] if why and not report.judge.error),
        *(("notice", text, "", "") for text in report.notices),
        *(("unjudged", row.reason, "", f"candidate {row.id}") for row in report.judge.unjudged),
        *(("skipped", row.reason, row.source, row.path) for row in report.skipped),
    ]
    if problems:
        table(problems, {name: itemgetter(n) for n, name in enumerate(("What", "Why", "Source", "Path"))}, 8)
    return None


def _sources(viewer: Viewer) -> None:
    desk = viewer.desk

    def add() -> None:
        watch(
            desk,
            GitHubApi(desk.db, desk.settings.github),
            st.session_state["new source"],
            only_github=viewer.person.signed_in,
        )
        viewer.clock.tick(even_if_not_due=True)

    with (
        st.form("add source", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Watch a source", key="new source", placeholder="owner/repo, a git URL or a folder")
        done = "It is watched. A run starts now, or after the one under way."
        st.form_submit_button("Watch", on_click=viewer.change, args=(add, done), disabled=viewer.cannot_decide)
    if not (rows := sources.list_sources(desk.db)):
        return
    columns = {"Source": "source", "Standing": "standing", "Skills": "skills", "Admitted": "admitted"}
    row = chosen_row(rows, columns | {"Last result": "result", "Detail": "detail"}, "source", follow=True)
    target = row.id or row.source
    with st.container(horizontal=True):
        if row.standing == "blocked":
            pending = simply(
                "Unblock",
                row.source,
                "It is crawled again from the next run.",
                lambda why: decide.block(desk, viewer.person, target, why, blocked=False),
            )
        else:
            pending = decisions.blocking(viewer, row.id or 0, row.source)
        st.button(pending.verb, on_click=ask, args=(pending,), disabled=viewer.cannot_decide)
        st.button(
            "Stop following",
            key="once-stop",
            on_click=viewer.change,
            args=(lambda: sources.remove(desk.db, row.id or 0), f"No longer following {row.source}."),
            disabled=viewer.cannot_decide or row.standing in (Standing.BLOCKED, Standing.REMOVED),
        )


def _wants(viewer: Viewer) -> None:
    desk = viewer.desk
    with (
        st.form("add want", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("What the register cannot do yet", key="new want", placeholder="post to Mastodon")
        adding = (lambda: wants.add_want(desk.db, st.session_state["new want"]), "Saved. The next runs search for it.")
        st.form_submit_button("Want it", on_click=viewer.change, args=adding, disabled=viewer.cannot_decide)
    if rows := wants.list_wants(desk.db):
        text = chosen_row(rows, {"Want": "text", "Met by": "met_by"}, "id").text
        removing = (lambda: wants.remove_want(desk.db, text), f"Removed the want “{text}”.")
        st.button("Remove", key="once-remove", on_click=viewer.change, args=removing, disabled=viewer.cannot_decide)


def _log(viewer: Viewer) -> None:
    if not (rows := decision_log(viewer.desk.db, 1000)[::-1]):
        return draw("soft", "Nothing has been decided yet.")
    row = chosen_row(
        rows,
        {
            "No.": "sequence",
            "When": lambda d: viewer.time(d.at),
            "Who": "who",
            "What": "action",
            "Name": "name",
            "Why": "reason",
        },
        "sequence",
    )
    pending = decisions.undoing(viewer, [row])
    st.button(f"Undo decision {row.sequence}", on_click=ask, args=(pending,), disabled=viewer.cannot_decide)
    return None
