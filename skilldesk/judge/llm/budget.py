"""The judge's daily cap, which all processes count in the database."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.backends.interface import Completion
from skilldesk.backends.spending import Charge, fits
from skilldesk.backends.stopping import require_running
from skilldesk.judge.report import CAP_REACHED
from skilldesk.settings.load import Settings
from skilldesk.shortlist.today import today
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder, still_holds
from skilldesk.store.tables import Spend, now

# Far enough back that no other machine's clock takes it for a call under way.
_NOT_AWAITED = timedelta(hours=-1)
# Beyond its time-out, a call needs a little time to be settled.
_SETTLING_SECONDS = 30
Check = Callable[[Session], None]


class Spending(NamedTuple):
    """Both count against the cap. Money is set aside for calls under way, and for those whose cost is unknown."""

    spent: float
    set_aside: float


@dataclass
class DailyCap:
    """The cap as one call sees it. Calls with the same subject take turns."""

    desk: Desk
    subject: str
    # It may raise to call the call off, in the transaction that sets the money aside.
    check: Check
    on_set_aside: Callable[[], None] | None = None
    # It stores the reply, in the transaction that pays for it.
    keep: Callable[[Session, Completion], None] | None = None

    def set_aside(self, usd: float) -> bool:
        settings = self.desk.settings
        with self.desk.db.write() as session:
            require_running()
            self.check(session)
            others = under_way(settings, session)
            if any(spend.digest == self.subject for spend in others):
                return False
            if not fits(usd, left_today(settings, session), sum(spend.usd for spend in others), CAP_REACHED):
                return False
            lasts = timedelta(seconds=settings.judge.timeout_seconds + _SETTLING_SECONDS)
            self._reservation = reserve(settings, session, self.subject, usd, lasts)
        if self.on_set_aside:
            self.on_set_aside()
        return True

    def settle(self, charge: Charge) -> None:
        self.desk.db.write_through_outage(partial(self._settle, charge))

    def _settle(self, charge: Charge, session: Session) -> None:
        if settle(session, self._reservation, charge.cost) and charge.completion and self.keep:
            self.keep(session, charge.completion)


def spending_today(desk: Desk) -> Spending:
    with desk.db.read() as session:
        return _spending(desk.settings, session)


def spent_today(desk: Desk) -> float:
    """Returns all that counts against the cap."""
    return sum(spending_today(desk))


def left_today(settings: Settings, session: Session) -> float:
    return settings.judge.daily_budget_usd - sum(_spending(settings, session))


def _spending(settings: Settings, session: Session) -> Spending:
    total = select(func.coalesce(func.sum(Spend.usd), 0.0)).where(Spend.day == today(settings.daily).isoformat())
    spent = session.exec(total.where(Spend.holder == "")).one()
    set_aside = session.exec(total.where(Spend.holder != "")).one()
    return Spending(spent, set_aside)


def under_way(settings: Settings, session: Session) -> list[Spend]:
    """A killed process's calls are not among these. Their money stays set aside, since they may have been charged."""
    since = (today(settings.daily) - timedelta(1)).isoformat()
    unsettled = session.exec(select(Spend).where(col(Spend.day) >= since, Spend.holder != ""))
    return [spend for spend in unsettled if still_holds(spend.holder, spend.expires)]


def reserve(settings: Settings, session: Session, subject: str, usd: float, lasts: timedelta = _NOT_AWAITED) -> int:
    """Sets money aside, and returns the reservation's id. While it `lasts`, others wait for what it may give back."""
    day = today(settings.daily).isoformat()
    spend = Spend(day=day, digest=subject, usd=usd, holder=new_holder(), expires=now() + lasts)
    session.add(spend)
    session.flush()
    return spend.id


def settle(session: Session, reservation: int, usd: float | None) -> bool:
    """Returns False if it was settled already. With no known cost, as after a time-out, the money stays set aside."""
    spend = session.get_one(Spend, reservation)
    was_open = bool(spend.holder)
    if usd is None:
        spend.expires = now() + _NOT_AWAITED
    else:
        spend.holder = ""
        spend.usd = usd
    return was_open
