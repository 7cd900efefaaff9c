"""Deleting old candidates that nobody decided on, so that the database stops growing. Decisions always stay."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from skilldesk.queue.revisions import HAS_DECISION
from skilldesk.settings.load import RetentionSettings
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, Entry, ExpiredCandidate, Marker, Run, Slot, Source, Verdict
from skilldesk.store.vocabulary import Standing, State

# So that the writers' lock is never held for long.
_AT_ONCE = 500
# The candidate is not the team's own, decided or on the shortlist, and its skill is not in the register.
_UNCLAIMED = (
    col(Candidate.source_id).not_in(select(Source.id).where(Source.collection != "").correlate(None)),
    ~HAS_DECISION,
    ~select(Slot.position).where(Slot.candidate_id == Candidate.id).exists(),
    ~select(Entry.name).where(Entry.skill_id == Candidate.skill_id).exists(),
)


def is_on(session: Session, settings: RetentionSettings) -> bool:
    """Unless the setting says, a home made before there was retention keeps everything."""
    return settings.enabled if settings.enabled is not None else not session.get(Marker, "made before retention")


def delete_expired(db: Database, settings: RetentionSettings, current_time: datetime) -> int:
    """Delete old candidates and runs, and return how many of the candidates were waiting."""
    old = current_time - timedelta(settings.days)
    with db.read() as session:
        if not is_on(session, settings):
            return 0
        undecided = select(Candidate.id).where(*_UNCLAIMED, Candidate.first_seen < old)
        most_promising_first = (
            undecided.join(Source)
            .where(Candidate.state == State.WAITING)
            .order_by(
                col(Source.standing) != Standing.WATCHED,
                func.coalesce(Candidate.quality, 0).desc(),
                col(Candidate.id).desc(),
            )
        )
        waiting = session.exec(most_promising_first.offset(settings.keep_waiting)).all()
        superseded = session.exec(undecided.where(Candidate.state == State.SUPERSEDED)).all()
    expired = 0
    for ids in content.batches([*waiting, *superseded], _AT_ONCE):
        with db.write() as session:
            expired += _delete(session, ids, current_time)
    with db.write() as session:
        session.exec(delete(Run).where(col(Run.started) < current_time - timedelta(settings.run_days)))
        if waiting or superseded:
            content.drop_unused(session)
            queue_changed(session)
    return expired


def _delete(session: Session, ids: Sequence[int], current_time: datetime) -> int:
    # Asked again under the lock: a person may have decided meanwhile.
    query = select(Candidate.id, Candidate.skill_id, Candidate.digest, Candidate.state)
    rows = session.exec(query.where(col(Candidate.id).in_(ids), *_UNCLAIMED)).all()
    digests = {number: digest for number, _, digest, _ in rows}
    expired = [
        ExpiredCandidate(candidate_id=number, skill_id=skill_id, at=current_time)
        for number, skill_id, _, state in rows
        if state == State.WAITING
    ]
    session.add_all(expired)
    session.exec(delete(Candidate).where(col(Candidate.id).in_(digests)))
    is_held = select(Candidate.id).where(Candidate.digest == Verdict.digest).exists()
    session.exec(delete(Verdict).where(col(Verdict.digest).in_(set(digests.values())), ~is_held))
    return len(expired)
