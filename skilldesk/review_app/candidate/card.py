"""The first screen on a candidate: what it adds, risks and presupposes, then why it is here and what it touches."""

from skilldesk.backends.choice import has_model
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.overview import overview_of
from skilldesk.registry.approvals import waiting_proposals
from skilldesk.registry.patches import report_on_candidate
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
    if details.candidate.author and not why_listed:
        facts.append(Fact("Commit", f"{details.candidate.commit[:7]}, by {details.candidate.author}."))
    facts += _patch_facts(viewer, details)
    facts += _proposal_facts(viewer, details.candidate.id)
    facts += state_facts(viewer, details)
    facts += content_facts(viewer.db, details)
    if details.trials:
        facts.append(Fact("Trial", details.trials[0].in_words))
    facts += need_facts(viewer.db, details, details.entry.name if details.entry else "")
    overview = overview_of(details, files_of(viewer.db, details.candidate.digest))
    draw("candidate", details, details.row, overview, facts, has_model(viewer.desk.settings.judge))


def _patch_facts(viewer: Viewer, details: CandidateDetails) -> list[Fact]:
    """The rest of the card describes the skill as upstream has it."""
    report = report_on_candidate(viewer.desk, details.candidate)
    if not report:
        return []
    notes = report.notes
    if report.clashes:
        clash = "This clashes with it. The admitted version is served until you keep ours, take theirs or edit."
        notes = [clash, *notes]
    return [Fact("The team's change", " ".join(notes) or "The served files differ from these.")]


def _proposal_facts(viewer: Viewer, candidate_id: int) -> list[Fact]:
    with viewer.db.read() as session:
        proposals = waiting_proposals(session, candidate_id)
    link = Link("It waits for a second approver", to("Approvals"))
    return [Fact("Proposed", f"By {proposal.first.who}.", [link]) for proposal in proposals[-1:]]
