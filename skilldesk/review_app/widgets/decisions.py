"""What each decision on a candidate shows before it is confirmed."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry import decide
from skilldesk.registry.decide import Seen
from skilldesk.registry.entries import get_decision
from skilldesk.registry.examples import cases_for, offered_examples, with_examples
from skilldesk.registry.plan import Edits, needs_repair, plan_for
from skilldesk.registry.undoing import only_regroups
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.collections_tab import choose_collections
from skilldesk.review_app.widgets.confirming import Decide, Pending, decision_button, is_reason_shared, showing, simply
from skilldesk.review_app.widgets.drafts import draft
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_view import draw_whole_diff
from skilldesk.review_app.widgets.members import draw_member, draw_rewritten_paths
from skilldesk.review_app.widgets.needs import offer_needs
from skilldesk.shortlist.lessons import Rejection
from skilldesk.skills.diff import difference
from skilldesk.store.records import KeptEdits
from skilldesk.store.tables import Decision
from skilldesk.text.display import one_line

_SNOOZES = {1: "A day", 7: "A week", 30: "A month"}


def _origin(known: CandidateDetails) -> str:
    return f"{known.source.location} · {known.candidate.path} · digest {known.candidate.digest[:12]}"


def admitting(viewer: Viewer, known: CandidateDetails, then: int | None) -> Pending:
    candidate = known.candidate

    def body() -> Decide:
        draw_member(viewer, candidate.id, f"digest {candidate.digest[:12]}")
        edits, brought = draft(viewer, f"candidate-{candidate.id}"), offer_needs(viewer, candidate)
        together = [candidate.id, *(item.id for item in brought)]
        plan = plan_for(viewer.desk, candidate.id, edits, together)
        is_renaming = bool(plan.clash) and not st.checkbox("Replace the entry that has this name")
        if plan.clash and is_renaming:
            draw("note", f"The name {plan.clash.name} is taken by another skill.", "warning")
            new_name = st.text_input("Or admit it under another name", live="150ms").strip()
            edits = replace(edits, name=new_name or edits.name)
            plan = plan_for(viewer.desk, candidate.id, edits, together)
            replacing = []
        else:
            replacing = [plan.clash.digest] if plan.clash else []
            if plan.clash:
                draw("soft", f"This goes: {plan.clash.name}, “{one_line(plan.clash.description, 150)}”")
        if needs_repair(plan):
            edits = replace(edits, repair=st.checkbox("Repair the front matter for strict clients", value=True))
            try:
                plan = plan_for(viewer.desk, candidate.id, edits, together)
            except SkilldeskError as error:
                edits = replace(edits, repair=False)
                draw("note", f"{error} It will be served as it is.", "warning")
        # A name that the person is typing here is no surprise to them.
        if not is_renaming:
            showing((plan.entry.model_dump(), replacing))
        edits = _choose_examples(viewer, candidate.id, plan.entry.name, edits)
        plan = plan_for(viewer.desk, candidate.id, edits, together)
        edits = replace(edits, collections=choose_collections(viewer, candidate, plan.entry.collections))
        draw("routing", plan.entry)
        if plan.entry.edits == KeptEdits():
            draw_rewritten_paths(plan)
        elif changes := difference(plan.upstream, plan.served):
            draw_whole_diff(changes)

        def admit(reason: str) -> list[Decision]:
            if plan.clash and not replacing:
                raise SkilldeskError("Replace that entry, or choose another name.")
            seen = [replace(Seen.of(candidate), served_digest=plan.entry.digest), *brought]
            return decide.admit(
                viewer.desk,
                viewer.person,
                seen,
                reason,
                edits,
                replacing=replacing,
                as_batch=bool(brought),
                shares_reason=is_reason_shared(),
            )

        return admit

    return Pending("Admit", body, then=then, admits=True, can_share_reason=True)


def _choose_examples(viewer: Viewer, number: int, name: str, edits: Edits) -> Edits:
    # Kept from when the dialog opened, so that a verdict which arrives meanwhile adds none unseen.
    key = f"examples-{st.session_state['pending'].token}"
    if key not in st.session_state:
        st.session_state[key] = offered_examples(viewer.desk.db, number)
    if edits.examples is None and (offered := st.session_state[key]):
        draw("bullets", "Example requests, from the judge and the publisher", offered)
        edits = replace(edits, examples=offered if st.checkbox("Route by these too", value=True) else [])
    picked = []
    for case, task in cases_for(viewer.desk.db, name).items():
        draw("soft", f"Saved case {case}: “{one_line(task, 400)}”")
        picked += [case] * st.checkbox(f"Take case {case} as an example, which exports it")
    return with_examples(viewer.desk.db, number, edits, picked) if picked else edits


def rejecting(viewer: Viewer, seen: Sequence[Seen], subject: str, detail: str, then: int | None = None) -> Pending:
    def reject(why: str) -> list[Decision]:
        return decide.reject(viewer.desk, viewer.person, seen, why, shares_reason=is_reason_shared())

    pending = simply("Reject", subject, detail, reject, then)
    return replace(pending, quick_reasons=list(map(str, Rejection)), can_share_reason=True)


def rejecting_one(viewer: Viewer, known: CandidateDetails, then: int) -> Pending:
    pending = rejecting(viewer, [Seen.of(known.candidate)], known.candidate.name, _origin(known), then)
    return replace(pending, takes_early_enter=True)


def snoozing(viewer: Viewer, known: CandidateDetails, then: int) -> Pending:
    def body() -> Decide:
        draw("subject", known.candidate.name, _origin(known))
        days = st.segmented_control("For", _SNOOZES, default=7, required=True, format_func=_SNOOZES.__getitem__)
        return lambda why: decide.snooze(viewer.desk, viewer.person, [Seen.of(known.candidate)], days, why)

    return Pending("Snooze", body, then=then, takes_early_enter=True)


def reopening(viewer: Viewer, known: CandidateDetails) -> Pending:
    seen = [Seen.of(known.candidate)]
    return simply(
        "Reopen", known.candidate.name, _origin(known), lambda why: decide.reopen(viewer.desk, viewer.person, seen, why)
    )


def blocking(viewer: Viewer, source_id: int, location: str, then: int | None = None) -> Pending:
    detail = "It is no longer crawled, and its candidates leave the shortlist. What was admitted from it stays."
    return simply("Block", location, detail, lambda why: decide.block(viewer.desk, viewer.person, source_id, why), then)


def undoing(viewer: Viewer, undone: Sequence[Decision | DecisionRow], then: int | None = None) -> Pending:
    first, *others = undone
    sequences = [decision.sequence for decision in undone]
    with viewer.desk.db.read() as session:
        made = [get_decision(session, sequence) for sequence in sequences]
    changes = [change for decision in made if not only_regroups(decision) for change in decision.entries.values()]
    restored = [before for before, _ in changes if before]
    # Undoing an edit brings back no other revision, only other words in its front matter.
    served = {after.candidate_id for _, after in changes if after}

    def body() -> Decide:
        subject = f"{first.action} {first.name}" + (f", and {len(others):,} more decided with it" if others else "")
        draw("subject", subject, f"Decision {first.sequence}, by {first.who}. Undoing it is a new decision.")
        for version in restored:
            if version.candidate_id not in served:
                draw_member(viewer, version.candidate_id, f"will be served again as {version.name}")
        return lambda why: decide.undo(viewer.desk, viewer.person, sequences, why)

    return Pending("Undo", body, then=then, admits=bool(restored))


def undo_button(viewer: Viewer, undone: Sequence[Decision | DecisionRow], label: str = "Undo", key: str = "") -> None:
    decision_button(viewer, label, lambda: undoing(viewer, undone), key=key, possible=bool(undone))
