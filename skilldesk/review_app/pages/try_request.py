"""The Try page: a request's typeahead and decision, beside the team's test cases."""

import time

import streamlit as st

from skilldesk.laptop.band import typeahead
from skilldesk.profile.wants import add_want
from skilldesk.registry import cases
from skilldesk.registry.publish import live_router
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.pages import cases_panel, wants_tab
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import first_steps
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.router.entry import Outcome, Result
from skilldesk.router.evaluate import Case
from skilldesk.router.live import LiveRouter
from skilldesk.skills.files import sha256

_TYPING_MS = 150


def page(viewer: Viewer) -> None:
    left, right = st.columns([3, 2], gap="large")
    router = live_router(viewer.desk)
    with left:
        draw("heading", "Try a request")
        text = st.text_input(
            "Request",
            placeholder="Type as you would to an agent",
            live=f"{_TYPING_MS}ms",
            label_visibility="collapsed",
            key="request",
            bind="query-params",
        )
        answer, keeping = st.empty(), st.empty()
        if not (entries := router.current().entries()):
            draw("note", "The register is empty, so nothing can be routed yet.", "info")
            draw("links", [Link("Admit a first skill", to("Review"))])
        elif not text and (examples := [example for entry in entries[:50] for example in entry.examples[:1]]):
            draw("links", [Link(example[:80], to("Try", request=example)) for example in examples[:3]])
    with right:
        cases_panel.draw_cases(viewer)
    options, labels = viewer.desk.settings.typeahead, typeahead.LABELS[viewer.desk.settings.typeahead.language]
    band = typeahead.suggest(router.current(), text, options, typeahead.DETAIL_ROWS)

    def show(state: str, result: Result | None = None) -> None:
        with answer:
            rows = typeahead.with_picks(router.current(), band, result)
            draw("band", rows, labels, typeahead.footer(state, result, options.language), result)

    if not text.strip():
        return show(band.reason)
    if st.session_state.get("tried") != text:
        show(band.reason or "keywords")
        keeping.empty()
        time.sleep(max(0, options.pause_ms - _TYPING_MS) / 1000)
        # Streamlit abandons this run at the next thing it draws if a key was pressed meanwhile.
        show("asking")
        st.session_state["tried"] = text
    show("", result := router.route(text, log=False))
    if result.picks:
        first_steps.take(viewer.desk.db, "request")
    with keeping.container():
        return _keep(viewer, router, text, result)


def _keep(viewer: Viewer, router: LiveRouter, text: str, result: Result) -> None:
    desk, is_unsure = viewer.desk, result.outcome == Outcome.ASK
    expected = st.multiselect(
        "What should run",
        [entry.name for entry in router.current().entries()],
        result.picks if result.outcome == Outcome.RUN else [],
        format_func=plain,
        placeholder="Choose" if is_unsure else "Nothing",
        key=f"expected-{sha256(ascii([text, result.outcome, result.picks]).encode())}",
    )
    # Where the router asked, an empty choice is only one that has not been made yet.
    is_chosen = bool(expected) or not is_unsure or st.checkbox("Nothing should run")
    saved = f"Saved as a test case: {' or '.join(expected) or 'nothing'} should run."
    wanted = wants_tab.saved(viewer)
    with st.container(horizontal=True):
        for label, action, done, possible in (
            ("Save as a test case", lambda: cases.keep_cases(desk.db, [Case(text, expected)]), saved, is_chosen),
            ("Save as a want", lambda: add_want(desk.db, text), wanted, True),
        ):
            st.button(label, on_click=viewer.change, args=(action, done), disabled=viewer.cannot_decide or not possible)
