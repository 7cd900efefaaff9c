"""What a skill's other revisions, and other holders of the same bytes, mean for one candidate."""

from collections.abc import Collection, Sequence

from sqlmodel import Session, col, select

from skilldesk.store.tables import Candidate, Decision, Skill
from skilldesk.store.vocabulary import REFUSED_STATES, State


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


def refused_as_own(revisions: Sequence[Candidate], own_digest: str) -> Candidate | None:
    """The revision, rejected or revoked, that had these same own files, whatever it carried.

    While another with them is admitted, it was only the carried files that were refused.
    """
    alike = [revision for revision in revisions if (revision.own_digest or revision.digest) == own_digest]
    if any(revision.state == State.ADMITTED for revision in alike):
        return None
    return next((revision for revision in alike if revision.state in REFUSED_STATES), None)


def refusal_to_admit(session: Session, candidate: Candidate, served_digest: str = "") -> str:
    """As `refusal_of`, for the candidate as found, as served, and without what it carries."""
    if refusal := refusal_of(session, candidate.digest) or (served_digest and refusal_of(session, served_digest)):
        return refusal
    own = candidate.own_digest or candidate.digest
    alike = select(Candidate).where((col(Candidate.own_digest) == own) | (col(Candidate.digest) == own))
    decided = session.exec(alike.where(col(Candidate.state).in_((*REFUSED_STATES, State.ADMITTED)))).all()
    refused = refused_as_own(decided, own)
    return refusal_of(session, refused.digest) if refused else ""
