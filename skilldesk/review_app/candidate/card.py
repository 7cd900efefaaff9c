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
from skilldesk.review_app.widgets.state import state_facts
from skilldesk.store.content import files_of


def draw_card(viewer: Viewer, details: CandidateDetails, why_listed: str) -> None:
    facts = []
    if why_listed:
        why = "It was listed before it was deleted upstream." if details.gone else why_listed
        facts.append(Fact("Why it is here", why))
    facts += _proposal_facts(viewer, details.candidate.id)
    facts += state_facts(viewer, details)
    facts += content_facts(viewer.db, details)
    if details.trials:
        facts.append(Fact("Trial", details.trials[0].in_words))
    facts += need_facts(viewer.db, details, details.entry.name if details.entry else "")
    overview = overview_of(details, files_of(viewer.db, details.candidate.digest))
    draw("candidate", details, details.row, overview, facts, has_model(viewer.desk.settings.judge))


def _proposal_facts(viewer: Viewer, candidate_id: int) -> list[Fact]:
    with viewer.db.read() as session:
        proposals = waiting_proposals(session, candidate_id)
    link = Link("It waits for a second approver", to("Approvals"))
    return [Fact("Proposed", f"By {proposal.first.who}.", [link]) for proposal in proposals[-1:]]
