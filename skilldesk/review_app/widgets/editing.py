"""The form for files, a name, description, intents, cost class and examples, with what they would do."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import CandidateDetails
from skilldesk.registry.patches import report_on
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.registry.preview import preview, preview_lines
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drafts import draft, keep_draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_editor import draw_file_editor
from skilldesk.review_app.widgets.patch_view import draw_clashes, draw_notes, draw_titled_diff
from skilldesk.router.query.intents import intent_examples
from skilldesk.skills.diff import difference
from skilldesk.skills.entry import CostClass
from skilldesk.skills.findings import new_findings

_SUGGESTED_FIELDS = ("intents", "cost_class", "examples")
_FIELDS = ("name", "description", *_SUGGESTED_FIELDS)


def edit_and_preview(viewer: Viewer, draft_key: str, details: CandidateDetails) -> None:
    candidate = details.candidate
    # After each decision, and when a draft is discarded, the fields are filled afresh.
    form = f"{draft_key}-{st.session_state.get('last decision')}-{st.session_state.get('discards', 0)}"
    if viewer.is_reviewer:
        draw_file_editor(viewer, draft_key, form, candidate)
    fields, effects = st.columns(2, gap="medium")
    with fields:
        _draw_form(viewer, draft_key, form, details)
        if draft(viewer, draft_key) != Edits():
            st.button("Discard these edits", on_click=_discard, args=(viewer, draft_key))
    try:
        plan = plan_for(viewer.desk, candidate.id, draft(viewer, draft_key))
        report = report_on(viewer.desk, plan)
    except SkilldeskError as error:
        with effects:
            draw("note", str(error), "alarm")
        return
    with effects:
        draw_notes(report)
        if plan.clashes:
            draw_clashes(report)
        if report.patch:
            draw("findings", [one for one in new_findings(details.findings, report.patch.findings) if not one.is_note])
        draw("bullets", "What it does to the register", list(preview_lines(preview(viewer.desk, plan))))
        draw_titled_diff("Against upstream", difference(plan.upstream, plan.served), f"edit-{draft_key}")


def _discard(viewer: Viewer, draft_key: str) -> None:
    keep_draft(viewer, draft_key, Edits())
    st.session_state["discards"] = st.session_state.get("discards", 0) + 1


def _fill(form: str, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name in _FIELDS and value is not None:
            st.session_state[f"{name}-{form}"] = "\n".join(value) if name == "examples" else value


def _draw_form(viewer: Viewer, draft_key: str, form: str, details: CandidateDetails) -> None:
    if f"name-{form}" not in st.session_state:
        # Kept as it is now, so that a field left alone never undoes someone else's later edit.
        st.session_state[form] = dict(plan_for(viewer.desk, details.candidate.id, Edits()).entry)
        _fill(form, st.session_state[form])
        _fill(form, vars(draft(viewer, draft_key)))
    if details.verdict and details.verdict.details.better_description:
        advice = details.verdict.details
        suggested = {name: getattr(advice, name) for name in _SUGGESTED_FIELDS}
        suggested["description"] = advice.better_description
        st.button("Use the judge's suggestions", on_click=_fill, args=(form, suggested), size="small")
    intents = dict.fromkeys([*intent_examples(viewer.desk.settings.router), *st.session_state[f"intents-{form}"]])
    values: dict[str, Any] = {
        "name": st.text_input("Name", key=f"name-{form}"),
        "description": st.text_area("Description", key=f"description-{form}"),
    }
    left, right = st.columns([3, 2])
    values |= {
        "intents": left.multiselect("Intents", intents, key=f"intents-{form}", placeholder="Any"),
        "cost_class": right.selectbox("Cost class", list(CostClass), key=f"cost_class-{form}"),
        "examples": st.text_area("Example requests, one a line", key=f"examples-{form}").splitlines(),
    }
    edited = {name: value for name, value in values.items() if value != st.session_state[form][name]}
    kept = draft(viewer, draft_key)
    keep_draft(viewer, draft_key, Edits(**edited, files=kept.files, made_on=kept.made_on))
