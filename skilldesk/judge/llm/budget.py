"""The daily cap. The most that a call can cost is set aside before it is made, in the shared database."""

from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.settings.load import Settings
from skilldesk.shortlist.today import today
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder, still_holds
from skilldesk.store.tables import Spend, now

# Far enough back that no other machine's clock takes it for a call under way.
_NOT_AWAITED = timedelta(hours=-1)


class OverBudget(Exception):
    pass


class Spending(NamedTuple):
    """Both count against the cap. Money is set aside for calls under way, and for those whose cost was never told."""

    spent: float
    set_aside: float


def spending_today(desk: Desk) -> Spending:
    with desk.db.read() as session:
        return _spending(session, today(desk.settings.daily))


def spent_today(desk: Desk) -> float:
    """All that counts against the cap."""
    return sum(spending_today(desk))


def _spending(session: Session, day: date) -> Spending:
    total = select(func.sum(Spend.usd)).where(Spend.day == day.isoformat())
    spent, set_aside = (session.exec(total.where(which)).one() for which in (Spend.holder == "", Spend.holder != ""))
    return Spending(float(spent or 0), float(set_aside or 0))


def reserve(settings: Settings, session: Session, subject: str, usd: float) -> int | None:
    """The reservation's id; or None while calls under way hold the money or have the same subject.

    What a killed process had set aside stays so, since its call may have been charged.
    """
    under_way = _under_way(settings, session)
    if any(spend.digest == subject for spend in under_way):
        return None
    over = sum(_spending(session, today(settings.daily))) + usd - settings.judge.daily_budget_usd
    # A free call fits any cap, even one that has been lowered below what is spent.
    if usd and over > sum(spend.usd for spend in under_way):
        raise OverBudget
    if usd and over > 0:
        return None
    return set_aside(settings, session, subject, usd, timedelta(seconds=settings.judge.timeout_seconds + 30))


def room_left(settings: Settings, session: Session) -> tuple[float, set[str]]:
    """What is left of the cap, and the subjects of the calls under way."""
    used = sum(_spending(session, today(settings.daily)))
    return settings.judge.daily_budget_usd - used, {spend.digest for spend in _under_way(settings, session)}


def set_aside(settings: Settings, session: Session, subject: str, usd: float, lasts: timedelta = _NOT_AWAITED) -> int:
    """For as long as the call `lasts`, others wait for what it may give back."""
    day = today(settings.daily).isoformat()
    session.add(spend := Spend(day=day, digest=subject, usd=usd, holder=new_holder(), expires=now() + lasts))
    session.flush()
    return spend.id


def _under_way(settings: Settings, session: Session) -> list[Spend]:
    since = (today(settings.daily) - timedelta(1)).isoformat()
    unsettled = session.exec(select(Spend).where(col(Spend.day) >= since, Spend.holder != ""))
    return [spend for spend in unsettled if still_holds(spend.holder, spend.expires)]


def settle(session: Session, reservation: int, usd: float | None) -> bool:
    """False if it was settled already. With no known cost, as after a time-out, the money stays set aside."""
    spend = session.get_one(Spend, reservation)
    was_open = bool(spend.holder)
    if usd is None:
        spend.expires = now() + _NOT_AWAITED
    else:
        spend.holder, spend.usd = "", usd
    return was_open
