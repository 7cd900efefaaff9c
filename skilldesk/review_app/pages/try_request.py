"""The Try page: a request's typeahead and decision, beside the team's test cases."""

import time

import streamlit as st

from skilldesk.laptop.band.labels import LABELS
from skilldesk.laptop.band.typeahead import suggest
from skilldesk.profile.wants import add_want
from skilldesk.registry import cases
from skilldesk.registry.publish import live_router
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.pages import cases_panel
from skilldesk.review_app.pages.team import wants_tab
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.router.entry import IndexEntry, Outcome, Result
from skilldesk.router.evaluate import Case
from skilldesk.router.responder import Responder
from skilldesk.skills.files import sha256

_TYPING_MS = 150


def page(viewer: Viewer) -> None:
    left, right = st.columns([3, 2], gap="large")
    responder = Responder.of(live_router(viewer.desk))
    entries = responder.router.entries()
    with left:
        text = st.text_input(
            "Request",
            placeholder="Type as you would to an agent",
            live=f"{_TYPING_MS}ms",
            label_visibility="collapsed",
            key="request",
            bind="query-params",
        )
        answer_slot = st.empty()
        saving_slot = st.empty()
        if not entries:
            draw("note", "The register is empty, so nothing can be routed yet.", "info")
            draw("links", [Link("Admit a first skill", to("Review"))])
        examples = [entry.examples[0] for entry in entries[:50] if entry.examples]
        if examples and not text:
            draw("links", [Link(example[:80], to("Try", request=example)) for example in examples[:3]])
    with right:
        cases_panel.draw_cases(viewer)
    options = viewer.desk.settings.typeahead
    labels = LABELS[options.language]
    suggestions = suggest(responder.router, text, options, details=True)
    with answer_slot:
        if not text.strip():
            draw("band", [], labels, suggestions.footer(options.language), None)
            return
        if st.session_state.get("tried") != text:
            draw("band", suggestions.rows, labels, suggestions.footer(options.language), None)
            saving_slot.empty()
            time.sleep(max(0, options.pause_ms - _TYPING_MS) / 1000)
            # Streamlit abandons this run at the next thing it draws if a key was pressed meanwhile.
            draw("band", suggestions.rows, labels, labels["asking"], None)
            st.session_state["tried"] = text
        answer = responder.route(text)
        result = answer.result
        draw("band", suggestions.led_by(answer.entries), labels, suggestions.footer(options.language, result), result)
    with saving_slot.container():
        _draw_saving(viewer, entries, text, result)


def _draw_saving(viewer: Viewer, entries: list[IndexEntry], text: str, result: Result) -> None:
    """Lets the request be kept as a test case or as a want."""
    db = viewer.desk.db
    is_unsure = result.outcome == Outcome.ASK
    expected = st.multiselect(
        "What should run",
        [entry.name for entry in entries],
        result.picks if result.outcome == Outcome.RUN else [],
        format_func=plain,
        placeholder="Choose" if is_unsure else "Nothing",
        key=f"expected-{sha256(ascii([text, result.outcome, result.picks]).encode())}",
    )
    # Where the router asked, an empty choice is only one that has not been made yet.
    is_chosen = bool(expected) or not is_unsure or st.checkbox("Nothing should run")
    saved = f"Saved as a test case: {' or '.join(expected) or 'nothing'} should run."
    with st.container(horizontal=True):
        st.button(
            "Save as a test case",
            on_click=viewer.change,
            args=(lambda: cases.keep_cases(db, [Case(text, expected)]), saved),
            disabled=viewer.cannot_decide or not is_chosen,
        )
        st.button(
            "Save as a want",
            on_click=viewer.change,
            args=(lambda: add_want(db, text), wants_tab.saved(viewer)),
            disabled=viewer.cannot_decide,
        )
