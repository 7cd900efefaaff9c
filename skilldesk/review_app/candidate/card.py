"""The first screen on a candidate: what it adds, risks and presupposes, then why it is here and what it touches."""

from skilldesk.backends.choice import has_model
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.overview import overview_of
from skilldesk.registry.approvals import waiting_proposals
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.candidate.needs import need_facts
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.contents import content_facts
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.content import files_of
from skilldesk.store.vocabulary import Action, State

_STATE_AFTER = {
    Action.SNOOZE: State.SNOOZED,
    Action.REJECT: State.REJECTED,
    Action.REVOKE: State.REVOKED,
    Action.ADMIT: State.ADMITTED,
    Action.IMPORT: State.ADMITTED,
}


def draw_card(viewer: Viewer, details: CandidateDetails, why_listed: str) -> None:
    facts = []
    if why_listed:
        why = "It was listed before it was deleted upstream." if details.gone else why_listed
        facts.append(Fact("Why it is here", why))
    facts += _decision_facts(viewer, details)
    facts += content_facts(viewer.db, details)
    if details.trials:
        facts.append(Fact("Trial", details.trials[0].in_words))
    facts += need_facts(viewer.db, details, details.entry.name if details.entry else "")
    overview = overview_of(details, files_of(viewer.db, details.candidate.digest))
    draw("candidate", details, details.row, overview, facts, has_model(viewer.desk.settings.judge))


def _decision_facts(viewer: Viewer, details: CandidateDetails) -> list[Fact]:
    """Says who put the candidate in its present state, if a person did."""
    candidate = details.candidate
    with viewer.db.read() as session:
        parts = [part for proposal in waiting_proposals(session, candidate.id) for part in proposal.parts]
    if proposals := [part for part in parts if part.candidate_id == candidate.id]:
        return [Fact("Proposed", f"By {proposals[-1].who}.", [Link("It waits for a second approver", to("Approvals"))])]
    for decision in reversed(details.decisions):
        if decision.candidate_id == candidate.id and _STATE_AFTER.get(decision.action) == candidate.state:
            by = f"Until {viewer.time(candidate.snoozed_until)}, by" if candidate.snoozed_until else "By"
            reason = f": {decision.reason}" if decision.reason else "."
            return [Fact(candidate.state.capitalize(), f"{by} {decision.who} on {viewer.time(decision.at)}{reason}")]
    return []
