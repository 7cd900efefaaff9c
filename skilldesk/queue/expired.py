"""Candidates that retention has deleted: saying so, and having them crawled again."""

from sqlalchemy import delete, func, update
from sqlmodel import Session, col, select

from skilldesk.store.tables import ExpiredCandidate, Skill, Source


def expiry_message(session: Session, number: int) -> str:
    """Say when this candidate expired and how to get it back, or return '' if it did not expire."""
    expired = session.get(ExpiredCandidate, number)
    if not expired:
        return ""
    skill = session.get_one(Skill, expired.skill_id)
    return (
        f"Candidate {number} ({skill.name}) waited too long, and was let go on {expired.at:%Y-%m-%d}. "
        f"`skilldesk crawl {session.get_one(Source, skill.source_id).location}` brings it back."
    )


def counts_by_source(session: Session) -> dict[int, int]:
    counts = select(Skill.source_id, func.count()).join(ExpiredCandidate).group_by(col(Skill.source_id))
    return dict(session.exec(counts).all())


def read_again(session: Session, source: Source) -> None:
    """Have the source's next crawl queue its expired candidates again."""
    skills = select(Skill.id).join(ExpiredCandidate).where(Skill.source_id == source.id)
    if session.exec(update(Skill).where(col(Skill.id).in_(skills)).values(version="")).rowcount:
        session.exec(delete(ExpiredCandidate).where(col(ExpiredCandidate.skill_id).in_(skills)))
        source.head = ""
        source.fingerprint = ""
