"""The Try page: a request's typeahead and decision, and how routing has fared across index versions."""

import time

import streamlit as st

from skilldesk.laptop import typeahead
from skilldesk.queue.wants import add_want
from skilldesk.registry import cases, usage
from skilldesk.registry.entries import get_decision
from skilldesk.registry.publish import live_router, local_router
from skilldesk.registry.undoing import is_undone
from skilldesk.review_app import decisions
from skilldesk.review_app.drawing import draw, plain, table
from skilldesk.review_app.viewer import Viewer
from skilldesk.router.entry import Outcome, Result
from skilldesk.router.evaluate import Case
from skilldesk.router.live import LiveRouter
from skilldesk.skills.files import sha256
from skilldesk.skills.text import counted

_TYPING_MS = 150


def page(viewer: Viewer) -> None:
    left, right = st.columns([3, 2], gap="large")
    router = live_router(viewer.desk)
    with left:
        draw("heading", "Try a request")
        text = st.text_input(
            "Request", placeholder="Type as you would to an agent", live=f"{_TYPING_MS}ms", label_visibility="collapsed"
        )
        answer, keeping = st.empty(), st.empty()
    with right:
        _figures(viewer)
        _use(viewer)
    options, labels = viewer.desk.settings.typeahead, typeahead.LABELS[viewer.desk.settings.typeahead.language]
    band = typeahead.suggest(router.current(), text, options, typeahead.DETAIL_ROWS)

    def show(state: str, result: Result | None = None) -> None:
        with answer:
            rows = typeahead.with_picks(router.current(), band, result)
            draw("band", rows, labels, typeahead.footer(state, result, options.language), result)

    if not band.is_routable:
        return show(band.reason)
    if st.session_state.get("tried") != text:
        show(band.reason or "keywords")
        keeping.empty()
        time.sleep(max(0, options.pause_ms - _TYPING_MS) / 1000)
        # Streamlit abandons this run at the next thing it draws if a key was pressed meanwhile.
        show("asking")
        st.session_state["tried"] = text
    show("", result := router.route(text, log=False))
    with keeping.container():
        return _keep(viewer, router, text, result)


def _keep(viewer: Viewer, router: LiveRouter, text: str, result: Result) -> None:
    desk = viewer.desk
    expected = st.multiselect(
        "What should run",
        [entry.name for entry in router.current().entries()],
        result.picks if result.outcome == Outcome.RUN else [],
        format_func=plain,
        placeholder="Nothing",
        key=f"expected-{sha256(ascii([text, result.outcome, result.picks]).encode())}",
    )

    def keep_case() -> None:
        cases.keep_cases(desk.db, [Case(text, expected)])
        cases.record_figures(desk.db, local_router(desk))

    with st.container(horizontal=True):
        for label, action, done in (
            ("Save as a test case", keep_case, "Saved. Every reindex is measured on it."),
            ("Save as a want", lambda: add_want(desk.db, text), "Saved. The next runs search for it."),
        ):
            st.button(label, on_click=viewer.change, args=(action, done), disabled=viewer.cannot_decide)


def _figures(viewer: Viewer) -> None:
    draw("heading", "Routing across index versions")
    reports = cases.reports(viewer.desk.db)
    if not reports:
        return draw("soft", "Save a request as a test case, and each change to the register is measured on it.")
    last, depths = reports[-1].figures, ["hit@1", "hit@3", "hit@5"]
    draw("soft", f"{counted(int(last['cases'] or 0), 'test case')}; {len(reports[-1].passing):,} pass now.")
    points = [
        {"decision": report.sequence, "figure": depth, "share": report.figures[depth]}
        for report in reports
        for depth in depths
    ]
    encoding = {
        "x": {"field": "decision", "type": "ordinal", "title": "After decision", "axis": {"labelAngle": 0}},
        "y": {"field": "share", "type": "quantitative", "title": None, "axis": {"format": "%"}},
        "color": {"field": "figure", "title": None, "legend": {"orient": "top"}},
    }
    st.vega_lite_chart(points, {"mark": {"type": "line", "point": True}, "encoding": encoding}, height=240)
    for report in [report for report in reports if report.broke][-3:][::-1]:
        with viewer.desk.db.read() as session:
            decision = get_decision(session, int(report.figures.get("blamed") or report.sequence))
            if is_undone(session, decision.sequence):
                continue
        draw("bullets", f"Decision {decision.sequence} ({decision.action} {decision.name}) broke", report.broke[:10])
        decisions.undo_button(viewer, [decision], f"Undo decision {decision.sequence}")
    return None


def _use(viewer: Viewer) -> None:
    if "insights" not in st.session_state or time.monotonic() - st.session_state["insights"][0] > 60:
        st.session_state["insights"] = (time.monotonic(), usage.insights(viewer.desk))
    found: usage.Insights = st.session_state["insights"][1]
    if not found.requests:
        return
    lines = [f"{counted(found.requests, 'request')}; {found.unmet:,} got no entry."]
    lines += [f"{row.name} is often an unsure pick." for row in found.descriptions_to_improve[:5]]
    if unused := found.unused:
        lines.append(f"{len(unused):,} never picked: {', '.join(unused[:10])}{'…' * (len(unused) > 10)}")
    draw("bullets", f"Use in the last {usage.DAYS_KEPT} days", lines)
    if found.unmet_requests:
        table(found.unmet_requests, {"Times": "times", "Unmet request": "request"}, 5)
