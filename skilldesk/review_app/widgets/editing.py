"""The form for a name, description, intents, cost class and examples, with what they would do."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import CandidateDetails
from skilldesk.registry.plan import Edits, plan_for
from skilldesk.registry.preview import preview, preview_lines
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.diff_view import draw_diff
from skilldesk.review_app.widgets.drafts import draft, keep_draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.router.query.intents import intent_examples
from skilldesk.skills.diff import difference
from skilldesk.skills.entry import CostClass

_SUGGESTED_FIELDS = ("intents", "cost_class", "examples")
_FIELDS = ("name", "description", *_SUGGESTED_FIELDS)


def edit_and_preview(viewer: Viewer, draft_key: str, details: CandidateDetails) -> None:
    form, effects = st.columns(2, gap="medium")
    with form:
        _draw_form(viewer, draft_key, details)
    with effects:
        try:
            plan = plan_for(viewer.desk, details.candidate.id, draft(viewer, draft_key))
        except SkilldeskError as error:
            draw("note", str(error), "alarm")
            return
        draw("bullets", "What it does to the register", list(preview_lines(preview(viewer.desk, plan))))
        if changes := difference(plan.upstream, plan.served):
            draw_diff(changes, f"edit-{draft_key}")


def _fill(form: str, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name in _FIELDS and value is not None:
            st.session_state[f"{name}-{form}"] = "\n".join(value) if name == "examples" else value


def _draw_form(viewer: Viewer, draft_key: str, details: CandidateDetails) -> None:
    # After each decision the fields are filled afresh, from the entry as it then is and the draft.
    form = f"{draft_key}-{st.session_state.get('last decision')}"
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
    keep_draft(viewer, draft_key, Edits(**edited))
