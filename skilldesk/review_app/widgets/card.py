"""The first screen on a candidate: what it does, why it is here, what it can touch and what it costs."""

from skilldesk.backends.choice import has_model
from skilldesk.queue.details import CandidateDetails
from skilldesk.review_app.address import Fact
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import needs
from skilldesk.review_app.widgets.contents import content_facts
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.vocabulary import Action, State

_DECIDED_BY = {
    State.SNOOZED: (Action.SNOOZE,),
    State.REJECTED: (Action.REJECT,),
    State.REVOKED: (Action.REVOKE,),
    State.ADMITTED: (Action.ADMIT, Action.IMPORT),
}


def draw_card(viewer: Viewer, known: CandidateDetails, why: str) -> None:
    facts = [
        *([Fact("Why it is here", why)] if why else []),
        *_standing(viewer, known),
        *content_facts(viewer.desk.db, known),
    ]
    facts += [Fact("Trial", trial.in_words) for trial in known.trials[:1]]
    facts += needs.facts(viewer, known, known.entry.name if known.entry else "")
    draw("candidate", known, known.row, facts, has_model(viewer.desk.settings.judge))


def _standing(viewer: Viewer, known: CandidateDetails) -> list[Fact]:
    candidate = known.candidate
    causes = _DECIDED_BY.get(candidate.state, ())
    own = [decision for decision in known.decisions if decision.candidate_id == candidate.id]
    if not (last := next((decision for decision in reversed(own) if decision.action in causes), None)):
        return []
    by = f"Until {viewer.time(candidate.snoozed_until)}, by" if candidate.snoozed_until else "By"
    reason = f": {last.reason}" if last.reason else "."
    return [Fact(candidate.state.capitalize(), f"{by} {last.who} on {viewer.time(last.at)}{reason}")]
