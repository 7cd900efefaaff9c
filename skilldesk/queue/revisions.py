"""What a skill's other revisions, and other holders of the same bytes, mean for one candidate."""

from collections.abc import Collection

from sqlmodel import Session, col, select

from skilldesk.store.tables import Candidate, Decision, Skill
from skilldesk.store.vocabulary import REFUSED_STATES


def newer_revisions(session: Session, candidate: Candidate) -> list[Candidate]:
    """What upstream has now is the newest, even if it was first seen long ago."""
    upstream = session.get_one(Skill, candidate.skill_id).digest
    revisions = session.exec(select(Candidate).where(Candidate.skill_id == candidate.skill_id))
    own = (candidate.digest == upstream, candidate.id)
    return [other for other in revisions if (other.digest == upstream, other.id) > own]


def refusal_of(session: Session, digest: str, besides: Collection[int] = ()) -> str:
    """The end of a sentence on why these bytes may not enter the register, from whichever source; or ''."""
    refused = select(Candidate).where(col(Candidate.state).in_(REFUSED_STATES), col(Candidate.id).not_in(besides))
    candidate = session.exec(refused.where(Candidate.digest == digest)).first()
    if candidate := candidate or session.exec(refused.join(Decision).where(Decision.served_digest == digest)).first():
        return f"was {candidate.state}; `skilldesk reopen {candidate.id}` allows it back"
    return ""
