"""What the log of picks says about the register."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from filelock import FileLock
from sqlalchemy import delete
from sqlmodel import col, select

from skilldesk.router.entry import Outcome
from skilldesk.skills.text import storable
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Entry, Pick, now

DAYS_KEPT = 90
_LEAST_PICKS, _UNSURE = 3, 0.75


@dataclass(frozen=True)
class UnsureEntry:
    name: str
    picks: int
    unsure: int


@dataclass(frozen=True)
class UnmetRequest:
    request: str
    times: int


@dataclass(frozen=True)
class Insights:
    requests: int
    unused: list[str]
    descriptions_to_improve: list[UnsureEntry]
    unmet: int
    unmet_requests: list[UnmetRequest]


def collect(desk: Desk) -> None:
    """Move this machine's log into the database. Repeating it, as after a kill, adds nothing twice."""
    log, taken = desk.home.picks, desk.home.collected_picks
    with FileLock(desk.home.picks_lock):
        if log.exists():
            # Read once more, since a hook that had it open may have written after the last collection.
            _store(desk.db, taken)
            log.replace(taken)
            _store(desk.db, taken)
            with desk.db.write() as session:
                session.exec(delete(Pick).where(col(Pick.at) < now() - timedelta(DAYS_KEPT)))
        else:
            _store(desk.db, taken)


def _store(db: Database, file: Path) -> None:
    with suppress(FileNotFoundError), file.open("rb") as log:
        while lines := list(islice(log, 500)):
            picks = {(pick.id, pick.position): pick for line in lines for pick in _picks(line)}
            with db.write() as session:
                known = set(session.exec(select(Pick.id).where(col(Pick.id).in_([key for key, _ in picks]))))
                session.add_all(pick for pick in picks.values() if pick.id not in known)


def _picks(line: bytes) -> list[Pick]:
    try:
        row = json.loads(line)
        shared = {key: row[key] for key in ("id", "outcome", "confidence")}
        shared |= {"at": datetime.fromtimestamp(row["at"], UTC), "request": storable(row["request"])}
        return [Pick(position=n, name=name, **shared) for n, name in enumerate(row["names"] or [""])]
    except (ValueError, KeyError, TypeError):  # A line cut short by a full disk.
        return []


def insights(desk: Desk) -> Insights:
    collect(desk)
    with desk.db.read() as session:
        names = sorted(session.exec(select(Entry.name)))
        picks = session.exec(select(Pick.name, Pick.outcome, Pick.confidence, Pick.request)).all()
        requests = len(session.exec(select(Pick.id).where(Pick.position == 0)).all())
    sure = defaultdict(list)
    for name, outcome, confidence, _ in picks:
        sure[name].append(outcome == Outcome.RUN and confidence >= _UNSURE)
    unmet = Counter(request for _, outcome, _, request in picks if outcome == Outcome.NONE)
    return Insights(
        requests,
        [name for name in names if name not in sure],
        [
            UnsureEntry(name, len(own), own.count(False))
            for name in names
            if len(own := sure.get(name, [])) >= _LEAST_PICKS and own.count(False) * 2 >= len(own)
        ],
        unmet.total(),
        [UnmetRequest(text, times) for text, times in unmet.most_common(51) if text],
    )
