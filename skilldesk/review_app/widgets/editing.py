"""The form for a name, description, intents, cost class and examples, with what they would do."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.registry.plan import Edits, Plan, plan_for
from skilldesk.registry.preview import preview, preview_lines
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drafts import draft, keep_draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_view import draw_diff
from skilldesk.router.query.intents import intent_examples
from skilldesk.skills.diff import difference
from skilldesk.skills.entry import CostClass
from skilldesk.store.tables import Entry, Verdict


def edit_and_preview(viewer: Viewer, key: str, candidate_id: int, verdict: Verdict | None) -> Plan | None:
    """None while the edits are not valid."""
    form, effects = st.columns(2, gap="medium")
    with form:
        _form(viewer, key, plan_for(viewer.desk, candidate_id, Edits()).entry, verdict)
    with effects:
        try:
            plan = plan_for(viewer.desk, candidate_id, draft(viewer, key))
        except SkilldeskError as error:
            draw("note", str(error), "alarm")
            return None
        draw("bullets", "What it does to the register", list(preview_lines(preview(viewer.desk, plan))))
        if changes := difference(plan.upstream, plan.served):
            draw_diff(changes, f"edit-{key}")
    return plan


def _form(viewer: Viewer, key: str, entry: Entry, verdict: Verdict | None) -> None:
    # After each decision the fields are filled afresh, from the entry as it then is and the draft.
    kept, key = key, f"{key}-{st.session_state.get('decided')}"

    def fill(values: Mapping[str, str | Sequence[str]]) -> None:
        for name, value in values.items():
            st.session_state[f"{name}-{key}"] = "\n".join(value) if name == "examples" else value

    if f"name-{key}" not in st.session_state:
        fields = ("name", "description", "intents", "cost_class", "examples")
        st.session_state[f"unedited-{key}"] = stored = {name: getattr(entry, name) for name in fields}
        fill(
            stored
            | {name: value for name, value in vars(draft(viewer, kept)).items() if value is not None and name in stored}
        )
    # As they were when the form was filled, so that a field left alone never undoes someone else's edit.
    unedited = st.session_state[f"unedited-{key}"]
    if verdict and (details := verdict.details).better_description:
        suggested = {name: getattr(details, name) for name in ("intents", "cost_class", "examples")}
        suggested["description"] = details.better_description
        st.button("Use the judge's suggestions", on_click=fill, args=(suggested,), size="small")
    intents = dict.fromkeys([*intent_examples(viewer.desk.settings.router), *st.session_state[f"intents-{key}"]])
    values: dict[str, Any] = {
        "name": st.text_input("Name", key=f"name-{key}"),
        "description": st.text_area("Description", key=f"description-{key}"),
    }
    left, right = st.columns([3, 2])
    values |= {
        "intents": left.multiselect("Intents", intents, key=f"intents-{key}", placeholder="Any"),
        "cost_class": right.selectbox("Cost class", list(CostClass), key=f"cost_class-{key}"),
        "examples": st.text_area("Example requests, one a line", key=f"examples-{key}").splitlines(),
    }
    keep_draft(viewer, kept, Edits(**{name: new for name, new in values.items() if new != unedited[name]}))
