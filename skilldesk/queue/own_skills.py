"""What waits from the team's own sources."""

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from skilldesk.store.tables import Candidate, Skill, Source
from skilldesk.store.vocabulary import Standing, State


def waiting_from_the_team(session: Session, collection: str = "") -> dict[int, str]:
    """Map each candidate's id to why it is listed, oldest first. With a collection, only its sources count."""
    sources = select(Source.id).where(Source.collection != "", Source.standing != Standing.BLOCKED)
    if collection:
        sources = sources.where(Source.collection == collection)
    ids = session.exec(sources).all()
    if not ids:
        return {}
    # The same files may have been imported before the repository was a source.
    same = aliased(Candidate)
    is_served = select(same.id).where(same.digest == Candidate.digest, col(same.state).concat("") == State.ADMITTED)
    own = select(Candidate).join(Skill).where(col(Candidate.source_id).in_(ids), ~col(Skill.gone), ~is_served.exists())
    waiting = own.where(col(Candidate.state).concat("") == State.WAITING).order_by(col(Candidate.id))
    return {candidate.id: _why(candidate) for candidate in session.exec(waiting)}


def _why(candidate: Candidate) -> str:
    if candidate.author:
        return f"The team's own, by {candidate.author} in commit {candidate.commit[:7]}."
    return "The team's own."
