"""Keeping what laptops say. They are believed, but can harm nothing except their own rows."""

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
        if check_in.picks or check_in.decider_usd:
            _keep_picks(session, laptop, check_in)
    return True


def _keep_picks(session: Session, laptop: Laptop, check_in: CheckIn) -> None:
    row = session.get(MachinePicks, laptop.machine) or MachinePicks(machine=laptop.machine)
    weeks = {}
    for week in recent_weeks(now().date()):
        counts = dict(row.weeks.get(week, {}))
        for name, times in check_in.picks.get(week, {}).items():
            if name in laptop.held or name in laptop.dropped:
                counts[name] = max(times, counts.get(name, 0))
        if counts:
            weeks[week] = dict(islice(counts.items(), _MOST_NAMES))
    row.weeks = weeks
    row.decider_usd = check_in.decider_usd
    session.add(row)
