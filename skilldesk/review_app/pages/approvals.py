"""The Approvals page: what one reviewer has proposed, and another must approve."""

from functools import partial

from skilldesk.judge.prepare import prepare
from skilldesk.registry import decide
from skilldesk.registry.approvals import (
    ApprovalProposal,
    LapsedProposal,
    lapsed_proposals,
    may_second,
    new_versions,
    too_few_reviewers,
    waiting_proposals,
)
from skilldesk.registry.entries import decision_log
from skilldesk.review_app.address import candidate_link
from skilldesk.review_app.dialogs.dialog import Decide, Dialog, decision_button, simple_dialog
from skilldesk.review_app.dialogs.members import draw_version
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.diff_view import draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.following import follow
from skilldesk.skills.diff import difference
from skilldesk.store.content import files_of

_MOST_LISTED = 50


def page(viewer: Viewer) -> None:
    follow(viewer, partial(decision_log, viewer.db, 1))
    with viewer.db.read() as session:
        waiting = waiting_proposals(session)
        lapsed = lapsed_proposals(session, waiting)
        shortage = too_few_reviewers(session, viewer.desk.settings)
    if shortage:
        draw("note", shortage, "warning")
    if not waiting:
        draw("empty", "Nothing waits for a second approver", "The setting approval.second says what needs two people.")
    for proposal in waiting[:_MOST_LISTED]:
        _draw_proposal(viewer, proposal)
    if len(waiting) > _MOST_LISTED:
        draw("soft", f"{len(waiting) - _MOST_LISTED:,} more wait behind these.")
    if lapsed:
        draw("heading", "Lapsed")
    for one in lapsed[:_MOST_LISTED]:
        _draw_lapsed(viewer, one)


def _subject(proposal: ApprovalProposal) -> str:
    return f"{proposal.verb.capitalize()} {proposal.names}"


def _draw_lapsed(viewer: Viewer, proposal: LapsedProposal) -> None:
    draw("subject", _subject(proposal), proposal.in_words)
    undo = partial(decide.undo, viewer.desk, viewer.person, proposal.sequences)
    dialog = simple_dialog("Dismiss", _subject(proposal), "The register stays as it is.", undo)
    dialog.done = "Dismissed the proposal."
    with side_by_side():
        decision_button(viewer, "Dismiss", dialog, key=f"dismiss-{proposal.first.sequence}")
        draw("links", [candidate_link(f"Open {part.name}", part.candidate_id) for part in proposal.parts[:3]])


def _draw_proposal(viewer: Viewer, proposal: ApprovalProposal) -> None:
    first = proposal.first
    by = f"{first.who} ({first.known_by}) proposed this on {viewer.time(first.at)}."
    reason = f" Their reason: {viewer.reason_of(first)}" if viewer.reason_of(first) else ""
    subject = _subject(proposal)
    draw("subject", subject, f"{by} {proposal.cause}{reason}")
    can_approve = may_second(viewer.person, first)
    dialog = Dialog("Approve", partial(_body, viewer, proposal), admits=True)
    undo = partial(decide.undo, viewer.desk, viewer.person, proposal.sequences)
    ending = simple_dialog("Decline" if can_approve else "Withdraw", subject, "The register stays as it is.", undo)
    ending.done = f"{'Declined' if can_approve else 'Withdrew'} the proposal for {proposal.names}."
    with side_by_side():
        decision_button(viewer, "Approve", dialog, key=f"approve-{first.sequence}", is_main=True, enabled=can_approve)
        decision_button(viewer, ending.verb, ending, key=f"decline-{first.sequence}")
        draw("links", [candidate_link(f"Read {part.name}", part.candidate_id, "files") for part in proposal.parts[:3]])


def _body(viewer: Viewer, proposal: ApprovalProposal) -> Decide:
    for part in proposal.parts:
        served = {before.skill_id: before for before, _ in part.proposed.entries.values() if before}
        for version in new_versions(part.proposed.entries):
            prepare(viewer.desk, only=[version.candidate_id])
            draw_version(viewer, version, f"as {version.name}, digest {version.digest[:12]}")
            earlier = served.pop(version.skill_id, None)
            # An update is shown against what is served, and anything else against upstream, for the proposer's edits.
            base = earlier.digest if earlier else viewer.details(version.candidate_id).candidate.digest
            draw_unpaged_diff(difference(files_of(viewer.db, base), files_of(viewer.db, version.digest)))
            draw("routing", version)
        for replaced in served.values():
            draw("note", f"This takes {replaced.name} out of the register.", "warning")
    return partial(decide.approve, viewer.desk, viewer.person, proposal.sequences)
