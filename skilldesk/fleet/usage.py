"""Moving this machine's log of picks into the database."""

from datetime import timedelta
from itertools import islice
from pathlib import Path

from filelock import FileLock
from sqlalchemy import delete
from sqlmodel import col, select

from skilldesk.router import picks
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Pick, now
from skilldesk.text.display import storable


def collect(desk: Desk) -> None:
    """Move this machine's log into the database. Repeating it, as after a kill, adds nothing twice."""
    log = desk.home.picks
    collected = desk.home.collected_picks
    with FileLock(desk.home.picks_lock):
        # Read once more, since a hook that had it open may have written after the last collection.
        _store(desk.db, collected)
        if log.exists():
            log.replace(collected)
            _store(desk.db, collected)
            with desk.db.write() as session:
                session.exec(delete(Pick).where(col(Pick.at) < now() - timedelta(picks.DAYS_KEPT)))


def _store(db: Database, file: Path) -> None:
    logged = picks.read(file)
    while batch := {pick.id: pick for pick in islice(logged, 500)}:
        with db.write() as session:
            for stored in session.exec(select(Pick.id).where(col(Pick.id).in_(batch)).distinct()):
                del batch[stored]
            session.add_all(
                Pick(
                    id=pick.id,
                    position=position,
                    at=pick.at,
                    outcome=pick.outcome,
                    name=name,
                    confidence=pick.confidence,
                    request=storable(pick.request),
                )
                for pick in batch.values()
                for position, name in enumerate(pick.names or [""])
            )
