"""Letting go of what nobody decided on, so that the database stops growing. No decision is ever dropped."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, func
from sqlmodel import Session, col, select

from skilldesk.settings.load import RetentionSettings
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, Decision, Entry, LetGo, Marker, Run, Slot, Source, Verdict
from skilldesk.store.vocabulary import Standing, State

# So that the writers' lock is never held for long.
_AT_ONCE = 500


def is_on(session: Session, settings: RetentionSettings) -> bool:
    """Unless the setting says, a home made before there was retention keeps everything."""
    return settings.enabled if settings.enabled is not None else not session.get(Marker, "made before retention")


def let_go(db: Database, settings: RetentionSettings, today: datetime) -> int:
    """Returns how many waiting candidates went."""
    old = today - timedelta(settings.days)
    with db.read() as session:
        if not is_on(session, settings):
            return 0
        undecided = select(Candidate.id).where(*_unclaimed(), col(Candidate.first_seen) < old)
        least_promising = (
            undecided.join(Source, col(Source.id) == Candidate.source_id)
            .where(Candidate.state == State.WAITING)
            .order_by(
                col(Source.standing) != Standing.WATCHED,
                func.coalesce(Candidate.quality, 0).desc(),
                col(Candidate.id).desc(),
            )
        )
        waiting = session.exec(least_promising.offset(settings.keep_waiting)).all()
        superseded = session.exec(undecided.where(Candidate.state == State.SUPERSEDED)).all()
    gone = 0
    for ids in content.batches([*waiting, *superseded], _AT_ONCE):
        with db.write() as session:
            gone += _delete(session, ids, today)
    with db.write() as session:
        session.exec(delete(Run).where(col(Run.started) < today - timedelta(settings.run_days)))
        if waiting or superseded:
            content.drop_unused(session)
            queue_changed(session)
    return gone


def _unclaimed() -> list[ColumnElement[bool]]:
    """Nobody has decided on it, it is not on the shortlist, and its skill is not in the register."""
    return [
        ~select(Decision.sequence).where(Decision.candidate_id == Candidate.id).exists(),
        ~select(Slot.position).where(Slot.candidate_id == Candidate.id).exists(),
        ~select(Entry.name).where(Entry.skill_id == Candidate.skill_id).exists(),
    ]


def _delete(session: Session, ids: Sequence[int], today: datetime) -> int:
    # Asked again under the lock: a person may have decided meanwhile.
    rows = session.exec(
        select(Candidate.id, Candidate.skill_id, Candidate.digest, Candidate.state).where(
            col(Candidate.id).in_(ids), *_unclaimed()
        )
    ).all()
    waiting = [
        LetGo(candidate_id=number, skill_id=skill, at=today)
        for number, skill, _, state in rows
        if state == State.WAITING
    ]
    session.add_all(waiting)
    session.exec(delete(Candidate).where(col(Candidate.id).in_([number for number, *_ in rows])))
    is_held = select(Candidate.id).where(Candidate.digest == Verdict.digest).exists()
    session.exec(delete(Verdict).where(col(Verdict.digest).in_([digest for _, _, digest, _ in rows]), ~is_held))
    return len(waiting)
