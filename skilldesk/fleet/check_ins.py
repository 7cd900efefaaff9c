"""Keeping what laptops say. They are believed, but can harm nothing except their own rows."""

from collections.abc import Mapping
from datetime import date
from itertools import islice

from sqlalchemy import func
from sqlmodel import Session, col, select, update

from skilldesk.errors import OverLimit
from skilldesk.protocol.check_in import CheckIn, recent_weeks
from skilldesk.skills.files import sha256
from skilldesk.store.database import Database
from skilldesk.store.tables import now
from skilldesk.store.team_tables import Laptop, MachinePicks
from skilldesk.text.display import one_line, storable

# More than one check-in can name, so only a laptop that invents names ever loses any.
_MOST_NAMES = 50_000
_Weekly = Mapping[date, Mapping[str, int]]


def public_id(secret: str) -> str:
    return sha256(secret.encode())[:16]


def take_check_in(db: Database, check_in: CheckIn, most_laptops: int) -> bool:
    """Store it, and return True, unless it is no newer than the last."""
    with db.write() as session:
        laptop = session.get(Laptop, public_id(check_in.folder))
        if laptop and check_in.serial <= laptop.serial:
            return False
        if not laptop and session.exec(select(func.count()).select_from(Laptop)).one() >= most_laptops:
            raise OverLimit(f"The fleet has reached fleet.most_laptops ({most_laptops:,}). Raise it on the server.")
        laptop = laptop or Laptop(id=public_id(check_in.folder))
        held = {storable(name): digest for name, digest in check_in.held.items()}
        earlier = (item for item in (laptop.dropped | laptop.held).items() if item[0] not in held)
        laptop.dropped = dict(islice(earlier, _MOST_NAMES))
        laptop.held = held
        laptop.machine = public_id(check_in.machine)
        laptop.serial = check_in.serial
        laptop.sequence = check_in.sequence
        laptop.label = one_line(storable(check_in.label))
        laptop.seen = now()
        laptop.retired = False
        laptop.collections = list(map(storable, check_in.collections))
        laptop.committed = check_in.committed
        session.add(laptop)
        if check_in.gone:
            session.exec(update(Laptop).where(col(Laptop.id).in_(map(public_id, check_in.gone))).values(retired=True))
        if check_in.picks or check_in.uses or check_in.decider_usd:
            _keep_picks(session, laptop, check_in)
    return True


def _keep_picks(session: Session, laptop: Laptop, check_in: CheckIn) -> None:
    row = session.get(MachinePicks, laptop.machine) or MachinePicks(machine=laptop.machine)
    had = laptop.held.keys() | laptop.dropped.keys()
    picks = {week: {name: counts[name] for name in counts.keys() & had} for week, counts in check_in.picks.items()}
    row.weeks = _highest(row.weeks, picks)
    row.uses = _highest(row.uses, check_in.uses)
    row.first_use = row.first_use or min(row.uses, default=None)
    row.decider_usd = check_in.decider_usd
    session.add(row)


def _highest(kept: _Weekly, reported: _Weekly) -> dict[date, dict[str, int]]:
    """Each of a machine's folders reports the same totals."""
    weeks = {}
    for week in recent_weeks(now().date()):
        counts = dict(kept.get(week, {}))
        for name, times in sorted(reported.get(week, {}).items()):
            counts[storable(name)] = max(times, counts.get(name, 0))
        if counts:
            weeks[week] = dict(islice(counts.items(), _MOST_NAMES))
    return weeks
