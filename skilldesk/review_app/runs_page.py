"""The Runs page: the daily run, what it found and spent, sources, wants and the decision log."""

import streamlit as st

from skilldesk.crawler import sources
from skilldesk.crawler.github import GitHub
from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.summary import summary
from skilldesk.judge.budget import spent_today
from skilldesk.judge.run import announcement
from skilldesk.queue import wants
from skilldesk.queue.listing import funnel
from skilldesk.queue.scores import predictions
from skilldesk.registry import decide
from skilldesk.registry.entries import decision_log, get_decision
from skilldesk.review_app import decisions
from skilldesk.review_app.confirming import ask, simply
from skilldesk.review_app.drawing import chosen_row, draw, local_time, table
from skilldesk.review_app.viewer import Viewer


def page(viewer: Viewer) -> None:
    desk = viewer.desk
    now, found, spend = st.columns([4, 3, 3], gap="large")
    with now:
        _status(viewer)
    with found:
        draw("heading", "From found to admitted")
        draw("bars", funnel(desk))
    with spend:
        draw("heading", "The judge")
        draw("spend", spent_today(desk), desk.settings.judge.daily_budget_usd)
        for line in [announcement(desk), *(row["in_words"] for row in predictions(desk))]:
            draw("soft", line)
    views = {"Runs": _runs, "Sources": _sources, "Wants": _wants, "Decisions": _log}
    for tab, view in zip(st.tabs(list(views), key="runs-tab", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(viewer)


@st.fragment(run_every=1)
def _status(viewer: Viewer) -> None:
    desk, run = viewer.desk, next(iter(recent_runs(viewer.desk, 1)), None)
    is_running = bool(run and run.status == "running")
    state = (run.id, run.status) if run else None
    if st.session_state.setdefault("run seen", state) != state and not viewer.is_confirming:
        st.session_state["run seen"] = state
        st.rerun()
    draw("heading", "The daily run")
    if run and is_running:
        draw("note", f"Running. {run.progress}…", "good")
    else:
        due = local_time(next_run(desk, search=viewer.clock.search), desk.settings.daily.timezone)
        draw("soft", f"{summary(run)[0] if run and run.report else ''} The next is at {due}.")
    st.button(
        "Run now",
        on_click=viewer.change,
        args=(lambda: viewer.clock.tick(even_if_not_due=True), "The run has started."),
        type="primary",
        disabled=is_running or viewer.cannot_decide,
    )


def _runs(viewer: Viewer) -> None:
    runs, zone = recent_runs(viewer.desk), viewer.desk.settings.daily.timezone
    if not runs:
        return draw("soft", "There has been no run yet.")
    rows = [
        run.report
        | run.report.get("judge", {})
        | {"id": run.id, "started": local_time(run.started, zone), "status": run.status}
        for run in runs
    ]
    columns = {"started": "Started", "status": "Status", "new": "New", "changed": "Changed"}
    columns |= {"skipped_count": "Skipped", "failed_count": "Failed", "judged": "Judged by Claude", "cost": "Cost, $"}
    run = runs[chosen_row(rows, columns, "id", 5)]
    judged = run.report.get("judge", {})
    problems = [
        *({"what": "failed"} | row for row in run.report.get("failed", [])),
        *({"what": "judge", "reason": text} for text in [judged.get("error")] if text),
        *({"what": "notice", "reason": text} for text in run.report.get("notices", [])),
        *({"what": "unjudged", "path": f"candidate {row['id']}"} | row for row in judged.get("unjudged", [])),
        *({"what": "skipped"} | row for row in run.report.get("skipped", [])),
    ]
    if problems:
        table(problems, {"what": "What", "reason": "Why", "source": "Source", "path": "Path"}, 8)
    return None


def _sources(viewer: Viewer) -> None:
    desk = viewer.desk

    def add() -> None:
        sources.watch(desk, GitHub(desk), st.session_state["new source"], only_github=viewer.person.signed_in)
        viewer.clock.tick(even_if_not_due=True)

    with (
        st.form("add source", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Watch a source", key="new source", placeholder="owner/repo, a git URL or a folder")
        done = "It is watched. A run starts now, or after the one under way."
        st.form_submit_button("Watch", on_click=viewer.change, args=(add, done), disabled=viewer.cannot_decide)
    if not (rows := sources.list_sources(desk)):
        return
    columns = {"source": "Source", "standing": "Standing", "skills": "Skills", "admitted": "Admitted"}
    row = rows[chosen_row(rows, columns | {"result": "Last result", "detail": "Detail"}, "source", follow=True)]
    target = row.get("id", row["source"])
    with st.container(horizontal=True):
        if row["standing"] == "blocked":
            pending = simply(
                "Unblock",
                row["source"],
                "It is crawled again from the next run.",
                lambda why: decide.block(desk, viewer.person, target, why, blocked=False),
            )
        else:
            pending = decisions.blocking(viewer, target, row["source"])
        st.button(pending.verb, on_click=ask, args=(pending,), disabled=viewer.cannot_decide)
        st.button(
            "Stop following",
            key="once-stop",
            on_click=viewer.change,
            args=(lambda: sources.remove(desk, target), f"No longer following {row['source']}."),
            disabled=viewer.cannot_decide or row["standing"] in ("blocked", "removed"),
        )


def _wants(viewer: Viewer) -> None:
    desk = viewer.desk
    with (
        st.form("add want", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("What the register cannot do yet", key="new want", placeholder="post to Mastodon")
        adding = (lambda: wants.add_want(desk, st.session_state["new want"]), "Saved. The next runs search for it.")
        st.form_submit_button("Want it", on_click=viewer.change, args=adding, disabled=viewer.cannot_decide)
    if rows := [want.model_dump() for want in wants.list_wants(desk)]:
        text = rows[chosen_row(rows, {"text": "Want", "met_by": "Met by"}, "id")]["text"]
        removing = (lambda: wants.remove_want(desk, text), f"Removed the want “{text}”.")
        st.button("Remove", key="once-remove", on_click=viewer.change, args=removing, disabled=viewer.cannot_decide)


def _log(viewer: Viewer) -> None:
    zone = viewer.desk.settings.daily.timezone
    rows = [row | {"at": local_time(row["at"], zone)} for row in decision_log(viewer.desk, 1000)[::-1]]
    if not rows:
        return draw("soft", "Nothing has been decided yet.")
    columns = {"sequence": "No.", "at": "When", "who": "Who", "action": "What", "name": "Name", "reason": "Why"}
    sequence = rows[chosen_row(rows, columns, "sequence")]["sequence"]
    with viewer.desk.db.read() as session:
        pending = decisions.undoing(viewer, [get_decision(session, int(sequence))])
    st.button(f"Undo decision {sequence}", on_click=ask, args=(pending,), disabled=viewer.cannot_decide)
    return None
