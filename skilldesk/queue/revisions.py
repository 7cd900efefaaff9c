"""What a skill's other revisions, and other holders of the same bytes, mean for one candidate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from skilldesk.store.queries import find_all
from skilldesk.store.tables import Candidate, Decision, EntryVersion, Skill
from skilldesk.store.vocabulary import REFUSED_STATES, State

# A condition on candidates.
HAS_DECISION = select(Decision.sequence).where(Decision.candidate_id == Candidate.id).exists()


@dataclass(frozen=True)
class Refusal:
    """The rejected or revoked candidate that keeps some bytes out of the register. As text, it ends a sentence."""

    candidate_id: int
    state: State

    def __str__(self) -> str:
        return f"was {self.state}; `skilldesk reopen {self.candidate_id}` allows it back"


def newer_revisions(session: Session, candidate: Candidate) -> list[Candidate]:
    """What upstream has now is the newest, even if it was first seen long ago."""
    upstream = session.get_one(Skill, candidate.skill_id).digest
    revisions = find_all(session, Candidate, skill_id=candidate.skill_id)
    own = (candidate.digest == upstream, candidate.id)
    return [other for other in revisions if (other.digest == upstream, other.id) > own]


def refusal_of(session: Session, digest: str, besides: Collection[int] = ()) -> Refusal | None:
    """Find a candidate, from any source, that was refused with these bytes, either as found or as served."""
    refused = select(Candidate).where(col(Candidate.state).in_(REFUSED_STATES), col(Candidate.id).not_in(besides))
    as_found = refused.where(Candidate.digest == digest)
    as_served = refused.join(Decision).where(Decision.served_digest == digest)
    candidate = session.exec(as_found).first() or session.exec(as_served).first()
    return Refusal(candidate.id, candidate.state) if candidate else None


def refusal_to_restore(session: Session, version: EntryVersion, besides: Collection[int] = ()) -> Refusal | None:
    """Look for a refusal of an earlier version as it was served and, if its candidate would return, as found."""
    candidate = session.get_one(Candidate, version.candidate_id)
    refusal = refusal_of(session, version.digest, besides)
    if refusal or candidate.state == State.ADMITTED:
        return refusal
    return refusal_of(session, candidate.digest, besides)


def refused_as_own(revisions: Sequence[Candidate], own_digest: str) -> Candidate | None:
    """Find the rejected or revoked revision that had these same own files, whatever it carried.

    While another with them is admitted, it was only the carried files that were refused.
    """
    alike = [revision for revision in revisions if (revision.own_digest or revision.digest) == own_digest]
    if any(revision.state == State.ADMITTED for revision in alike):
        return None
    return next((revision for revision in alike if revision.state in REFUSED_STATES), None)


def refusal_to_admit(session: Session, candidate: Candidate, served_digest: str = "") -> Refusal | None:
    """Look for a refusal of the candidate as found, as it would be served, and without what it carries."""
    for digest in filter(None, (candidate.digest, served_digest)):
        if refusal := refusal_of(session, digest):
            return refusal
    own = candidate.own_digest or candidate.digest
    is_alike = (Candidate.own_digest == own) | (Candidate.digest == own)
    decided = find_all(session, Candidate, is_alike, col(Candidate.state).in_((*REFUSED_STATES, State.ADMITTED)))
    refused = refused_as_own(decided, own)
    return Refusal(refused.id, refused.state) if refused else None
