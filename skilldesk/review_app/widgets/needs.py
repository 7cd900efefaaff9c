"""What a skill needs: on its card, in the Admit dialog and on the Register page; and its plugin as a set."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.judge.prepare import prepare
from skilldesk.queue.details import CandidateDetails, get_candidate
from skilldesk.queue.need_states import NOT_INSTALLED, NeedState, Supply
from skilldesk.queue.plugins import plugin_name
from skilldesk.registry import decide
from skilldesk.registry.batch import batch_for
from skilldesk.registry.decide import Seen
from skilldesk.registry.dependencies import needed_by, unmet_needs
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.confirming import Decide, Pending, decision_button, is_reason_shared
from skilldesk.review_app.widgets.drawing import draw, table
from skilldesk.review_app.widgets.file_view import line_link
from skilldesk.review_app.widgets.members import draw_brought
from skilldesk.skills.names import slugify
from skilldesk.skills.need import NeedKind
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import OPEN_STATES
from skilldesk.text.display import one_line


def facts(viewer: Viewer, known: CandidateDetails, entry_name: str) -> list[Fact]:
    """`entry_name` is the skill's in the register, if it is there."""
    view = to("Review", candidate=known.candidate.id, view="needs")

    def chip(state: NeedState, text: str) -> Link:
        return Link(text, view, tone="warning" if state.is_unmet else "")

    required = [state for state in known.needs if state.need.required and state.need.is_entry]
    files = [state for state in known.needs if state.need.kind == NeedKind.FILE]
    others = [state for state in known.needs if state.supply == Supply.NOT_INSTALLED]
    plugin = f"{plugin_name(known.candidate, known.source)}: {len(known.plugin_mates):,} more waiting"
    rows = [
        Fact("Requires", links=[chip(state, f"{state.need.name}: {state.words}") for state in required]),
        Fact("Shared files", links=[chip(s, s.need.name + ": not carried" * s.is_unmet) for s in files]),
        Fact("Not installed", NOT_INSTALLED, [chip(state, state.need.label) for state in others]),
        Fact(
            "Plugin",
            links=[Link(plugin, to("Review", candidate=known.candidate.id, view="plugin"))]
            if known.plugin_mates
            else [],
        ),
    ]
    return [fact for fact in rows if fact.links] + [
        Fact("Depended on", text) for text in needed_by(viewer.desk.db, entry_name)
    ]


def needs_view(_: Viewer, known: CandidateDetails) -> None:
    def name(state: NeedState) -> Link:
        return Link(state.need.name, to("Review", candidate=state.number) if state.number else "")

    def place(state: NeedState) -> Link:
        # What a plugin declares is in a file that the skill does not hold.
        is_held = state.need.file != state.need.path
        href = line_link(known.candidate.id, state.need.file, state.need.line) if is_held else ""
        return Link(f"{state.need.file}:{state.need.line}", href)

    table(
        known.needs,
        {"Need": name, "Kind": "need.kind", "How": "how", "State": "words", "Where": place, "Line": "need.evidence"},
    )


def plugin_view(viewer: Viewer, known: CandidateDetails) -> None:
    prepare(viewer.desk, only=[mate.id for mate in known.plugin_mates])
    members = _loaded(viewer, [known.candidate.id, *(mate.id for mate in known.plugin_mates)])
    members = [member for member in members if member.state in OPEN_STATES]
    title = plugin_name(known.candidate, known.source)

    def admitting() -> Pending:
        return replace(_deciding_set(viewer, "Admit", title, members, _admit_set), admits=True, can_share_reason=True)

    with st.container(horizontal=True):
        decision_button(viewer, "Admit the set", admitting)
        decision_button(viewer, "Reject the set", lambda: _deciding_set(viewer, "Reject", title, members, _reject_set))
    table(
        members,
        {
            "Name": lambda member: Link(member.name, to("Review", candidate=member.id)),
            "Kind": "kind",
            "Score": known.today.score,
            "Alarms": lambda member: member.alarms or "",
            "Description": lambda member: one_line(member.description),
        },
    )


def _deciding_set(
    viewer: Viewer,
    verb: str,
    title: str,
    members: Sequence[Candidate],
    rest: Callable[[Viewer, list[Candidate]], Decide],
) -> Pending:
    def body() -> Decide:
        draw("subject", title, "Untick any that you would leave waiting.")
        by_id = {member.id: member for member in members}
        names = {number: slugify(member.name) for number, member in by_id.items()}
        ticked = st.pills("Skills", names, selection_mode="multi", default=list(names), format_func=names.__getitem__)
        if not ticked:
            raise SkilldeskError("Tick at least one.")
        return rest(viewer, [by_id[number] for number in ticked])

    return Pending(verb, body, then=0)


def _reject_set(viewer: Viewer, members: list[Candidate]) -> Decide:
    return lambda why: decide.reject(viewer.desk, viewer.person, list(map(Seen.of, members)), why)


def _admit_set(viewer: Viewer, members: list[Candidate]) -> Decide:
    ids = [member.id for member in members]
    seen = [draw_brought(viewer, member, "", ids) for member in members]
    for sentence in batch_for(viewer.desk.db, ids, with_needs=False).missing:
        draw("note", sentence, "warning")
    return lambda why: decide.admit(
        viewer.desk, viewer.person, seen, why, as_batch=True, shares_reason=is_reason_shared()
    )


def offer_needs(viewer: Viewer, candidate: Candidate) -> list[Seen]:
    """For the Admit dialog: what comes with the candidate, each drawn."""
    db = viewer.desk.db
    batch = batch_for(db, [candidate.id], with_needs=True)
    is_asked = bool(batch.brought) and st.checkbox(
        f"Also admit the {len(batch.brought):,} that it requires", value=True
    )
    batch = batch if is_asked else batch_for(db, [candidate.id], with_needs=False)
    prepare(viewer.desk, only=batch.brought)
    together = [candidate.id, *batch.brought]
    seen = [draw_brought(viewer, need, batch.brought[need.id], together) for need in _loaded(viewer, batch.brought)]
    for sentence in batch.missing:
        draw("note", sentence, "warning")
    return seen


def _loaded(viewer: Viewer, ids: Collection[int]) -> list[Candidate]:
    with viewer.desk.db.read() as session:
        return [get_candidate(session, number) for number in ids]


def unmet_tab(viewer: Viewer) -> None:
    if not (unmet := unmet_needs(viewer.desk.db)):
        return draw("empty", "Every need is met", "An entry is listed here when something that it requires is missing.")
    return table(
        unmet,
        {
            "Entry": lambda need: Link(need.entry, to("Register", entry=need.entry)),
            "Need": "sentence",
            "": lambda need: Link("Review it", to("Review", candidate=need.candidate)) if need.candidate else "",
        },
    )
