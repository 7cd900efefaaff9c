"""The daily cap. The most that a call can cost is set aside before it is made, in the shared database."""

from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.queue.shortlist import today
from skilldesk.settings.load import Settings
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder, still_holds
from skilldesk.store.tables import Spend, now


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
    day = today(settings.daily)
    unsettled = session.exec(
        select(Spend).where(col(Spend.day) >= (day - timedelta(1)).isoformat(), Spend.holder != "")
    )
    under_way = [spend for spend in unsettled if still_holds(spend.holder, spend.expires)]
    if any(spend.digest == subject for spend in under_way):
        return None
    over = sum(_spending(session, day)) + usd - settings.judge.daily_budget_usd
    if over > sum(spend.usd for spend in under_way):
        raise OverBudget
    if over > 0:
        return None
    expires = now() + timedelta(seconds=settings.judge.timeout_seconds + 30)
    spend = Spend(day=day.isoformat(), digest=subject, usd=usd, holder=new_holder(), expires=expires)
    session.add(spend)
    session.flush()
    return spend.id


def settle(session: Session, reservation: int, usd: float | None) -> bool:
    """False if it was settled already. With no known cost, as after a time-out, the money stays set aside."""
    spend = session.get_one(Spend, reservation)
    was_open = bool(spend.holder)
    if usd is None:
        # Far enough back that no other machine's clock still takes it for a call under way.
        spend.expires = now() - timedelta(hours=1)
    else:
        spend.holder, spend.usd = "", usd
    return was_open
