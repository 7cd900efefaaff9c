"""Who put a candidate in its present state, and why."""

from skilldesk.queue.details import CandidateDetails
from skilldesk.review_app.address import Fact
from skilldesk.review_app.viewer import Viewer
from skilldesk.store.vocabulary import Action, State

_STATE_AFTER = {
    Action.SNOOZE: State.SNOOZED,
    Action.REJECT: State.REJECTED,
    Action.REVOKE: State.REVOKED,
    Action.ADMIT: State.ADMITTED,
    Action.IMPORT: State.ADMITTED,
}


def state_facts(viewer: Viewer, details: CandidateDetails) -> list[Fact]:
    """There is none unless a person did."""
    candidate = details.candidate
    for decision in reversed(details.decisions):
        if decision.candidate_id == candidate.id and _STATE_AFTER.get(decision.action) == candidate.state:
            by = f"Until {viewer.time(candidate.snoozed_until)}, by" if candidate.snoozed_until else "By"
            reason = f": {decision.reason}" if decision.reason else "."
            return [Fact(candidate.state.capitalize(), f"{by} {decision.who} on {viewer.time(decision.at)}{reason}")]
    return []
