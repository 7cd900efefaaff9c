"""What retention has let go: saying so, and having it read again."""

from sqlalchemy import delete, func, update
from sqlmodel import Session, col, select

from skilldesk.store.tables import LetGo, Skill, Source


def whereabouts(session: Session, number: int) -> str:
    """Why there is no such candidate, if it was let go; or ''."""
    rows = select(LetGo.at, Skill.name, Source.location).select_from(LetGo).join(Skill).join(Source)
    for at, name, source in session.exec(rows.where(LetGo.candidate_id == number)):
        return (
            f"Candidate {number} ({name}) waited too long, and was let go on {at:%Y-%m-%d}. "
            f"`skilldesk crawl {source}` brings it back."
        )
    return ""


def counts_by_source(session: Session) -> dict[int, int]:
    return dict(session.exec(select(Skill.source_id, func.count()).join(LetGo).group_by(col(Skill.source_id))).all())


def read_again(session: Session, source: Source) -> None:
    """Have the source's next crawl queue whatever was let go."""
    own = select(Skill.id).join(LetGo).where(Skill.source_id == source.id)
    if session.exec(update(Skill).where(col(Skill.id).in_(own)).values(version="")).rowcount:
        session.exec(delete(LetGo).where(col(LetGo.skill_id).in_(own)))
        source.head = source.fingerprint = ""
