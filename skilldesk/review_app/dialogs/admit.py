"""The dialog that admits one candidate, with the skills that it requires."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.judge.prepare import prepare
from skilldesk.queue.details import get_candidate
from skilldesk.queue.patches.merging import Side
from skilldesk.registry import decide
from skilldesk.registry.batch import AdmissionBatch, batch_for
from skilldesk.registry.collections import collection_names
from skilldesk.registry.decide import Seen
from skilldesk.registry.examples import cases_for, offered_examples, with_examples
from skilldesk.registry.patches import report_on
from skilldesk.registry.plan import Edits, Plan, needs_repair, plan_for
from skilldesk.registry.preview import broken_cases
from skilldesk.registry.suggested_collections import suggested_for
from skilldesk.review_app.address import parameter
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, current_dialog, is_reason_shared, record_shown
from skilldesk.review_app.dialogs.members import draw_brought, draw_changes, draw_planned
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drafts import draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.patch_view import draw_clashes
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision
from skilldesk.text.display import one_line


def admit_dialog(viewer: Viewer, candidate: Candidate, next_candidate: int | None = None) -> Dialog:
    return Dialog("Admit", partial(_body, viewer, candidate), next_candidate, admits=True, can_share_reason=True)


def _body(viewer: Viewer, candidate: Candidate) -> Decide:
    # These two are filled last, since the findings are those of the files as the choices below leave them.
    head = st.container()
    batch = _choose_needs(viewer, candidate.id)
    below_needs = st.container()
    together = [candidate.id, *batch.brought]
    plan_with = partial(plan_for, viewer.desk, candidate.id, together=together)
    edits = draft(viewer, f"candidate-{candidate.id}")
    plan = plan_with(edits)
    if plan.clashes:
        edits = replace(edits, side=_choose_side(viewer, plan))
        plan = plan_with(edits)
    namesake = plan.namesake
    replacing = []
    if namesake and st.checkbox("Replace the entry that has this name"):
        replacing = [namesake.digest]
        draw("soft", f"This goes: {namesake.name}, “{one_line(namesake.description, 150)}”")
    elif namesake:
        draw("note", f"The name {namesake.name} is taken by another skill.", "warning")
        new_name = st.text_input("Or admit it under another name", live="150ms").strip()
        edits = replace(edits, name=new_name or edits.name)
        plan = plan_with(edits)
    if needs_repair(plan):
        edits = _choose_repair(edits, plan_with)
        plan = plan_with(edits)
    # A name that the person is typing here is no surprise to them.
    if replacing or not namesake:
        record_shown(plan.entry.model_dump(), replacing)
    edits = _choose_examples(viewer.db, candidate.id, plan.entry.name, edits)
    plan = plan_with(edits)
    edits = replace(edits, collections=_choose_collections(viewer.db, candidate, plan.entry.collections))
    draw("routing", plan.entry)
    for sentence in _broken_cases(viewer, plan):
        draw("note", sentence, "warning")
    report = report_on(viewer.desk, plan)
    draw_changes(viewer, plan, report)
    with head:
        drawn = draw_planned(viewer, plan, report, f"digest {candidate.digest[:12]}")
    with below_needs:
        brought = _draw_needs(viewer, batch, together)
    # The state is the one on the card, so that a decision which was made since is a conflict.
    seen = replace(Seen.of(candidate), alarms=drawn.alarms, served_digest=drawn.served_digest)

    def admit(reason: str) -> list[Decision]:
        if plan.clashes:
            raise SkilldeskError("Keep ours or take theirs, or close this and edit the file.")
        if plan.namesake and not replacing:
            raise SkilldeskError("Replace that entry, or choose another name.")
        return decide.admit(
            viewer.desk,
            viewer.person,
            [seen, *brought],
            reason,
            edits,
            replacing=replacing,
            as_batch=bool(brought),
            shares_reason=is_reason_shared(),
        )

    return admit


def _broken_cases(viewer: Viewer, plan: Plan) -> list[str]:
    # Kept, since every saved case is routed twice.
    known: dict[str, list[str]] = st.session_state.setdefault(f"broken-{current_dialog().token}", {})
    key = repr(plan.entry.model_dump())
    if key not in known:
        known[key] = broken_cases(viewer.desk, plan)
    return known[key]


def _choose_side(viewer: Viewer, plan: Plan) -> Side | None:
    draw_clashes(report_on(viewer.desk, plan))
    labels = {Side.OURS: "Keep ours", Side.THEIRS: "Take theirs"}
    key = f"side-{current_dialog().token}"
    return st.segmented_control("Where they clash", labels, format_func=labels.__getitem__, key=key)


def _choose_needs(viewer: Viewer, candidate_id: int) -> AdmissionBatch:
    """Offers the waiting skills that the candidate requires."""
    batch = batch_for(viewer.db, [candidate_id], with_needs=True)
    if batch.brought and st.checkbox(f"Also admit the {len(batch.brought):,} that it requires", value=True):
        return batch
    return batch_for(viewer.db, [candidate_id], with_needs=False)


def _draw_needs(viewer: Viewer, batch: AdmissionBatch, together: list[int]) -> list[Seen]:
    prepare(viewer.desk, only=batch.brought)
    with viewer.db.read() as session:
        needs = [get_candidate(session, number) for number in batch.brought]
    seen = [draw_brought(viewer, need, batch.brought[need.id], together) for need in needs]
    for sentence in batch.missing:
        draw("note", sentence, "warning")
    return seen


def _choose_repair(edits: Edits, plan_with: Callable[[Edits], Plan]) -> Edits:
    chosen = replace(edits, repair=st.checkbox("Repair the front matter for strict clients", value=True))
    try:
        plan_with(chosen)
    except SkilldeskError as error:
        draw("note", f"{error} It will be served as it is.", "warning")
        return replace(edits, repair=False)
    return chosen


def _choose_examples(db: Database, candidate_id: int, name: str, edits: Edits) -> Edits:
    # Kept from when the dialog opened, so that a verdict which arrives meanwhile adds none unseen.
    key = f"examples-{current_dialog().token}"
    if key not in st.session_state:
        st.session_state[key] = offered_examples(db, candidate_id)
    offered = st.session_state[key]
    if edits.examples is None and offered:
        draw("bullets", "Example requests, from the judge and the publisher", offered)
        edits = replace(edits, examples=offered if st.checkbox("Route by these too", value=True) else [])
    ticked = []
    for case, task in cases_for(db, name).items():
        draw("soft", f"Saved case {case}: “{one_line(task, 400)}”")
        if st.checkbox(f"Take case {case} as an example, which exports it"):
            ticked.append(case)
    return with_examples(db, candidate_id, edits, ticked) if ticked else edits


def _choose_collections(db: Database, candidate: Candidate, already_in: Collection[str]) -> list[str]:
    """Nothing is drawn for a team that has no collections and a profile that suggests none."""
    with db.read() as session:
        suggested = suggested_for(session, candidate)
        names = [name for name in dict.fromkeys([*suggested, *collection_names(session)]) if name not in already_in]
    if not names:
        return []
    return st.pills(
        "Put it in collections",
        names,
        selection_mode="multi",
        # On a group's own list, its collection is what the reviewer means.
        default=[name for name in names if name == parameter("group")],
        format_func=lambda name: f"{name} (suggested)" if name in suggested else name,
        key=f"collections-{candidate.id}",
    )
