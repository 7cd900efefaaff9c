"""The daily cap. The most that a call can cost is set aside before it is made, in the shared database."""

import json
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.shortlist import today
from skilldesk.settings.load import JudgeSettings, Settings
from skilldesk.skills.text import Json
from skilldesk.store.desk import Desk
from skilldesk.store.leases import new_holder, still_holds
from skilldesk.store.tables import Spend, now

# Dollars for a million tokens in and out, December 2026.
_PRICES = {
    "claude-haiku-5-5": (0.10, 0.50),
    "claude-haiku-4-5": (1, 5),
    "claude-sonnet-5-5": (2, 10),
    "claude-sonnet-5-6": (2, 10),
    "claude-opus-5-5": (4, 20),
    "claude-opus-5-6": (4, 20),
    "claude-fable-5-2": (8, 40),
}
_CACHE_WRITE, _CACHE_READ = 1.25, 0.1
_LONG_PROMPT = 100_000
_USUAL_OUTPUT_TOKENS = 900


class OverBudget(Exception):
    pass


class Prices(NamedTuple):
    input: float
    output: float
    long_prompt_factor: int

    @classmethod
    def of(cls, settings: JudgeSettings) -> "Prices":
        prices = settings.price_per_million or _PRICES.get(settings.model)
        if not prices:
            raise SkilldeskError(
                f"The price of {settings.model} is not known, so the cap could not hold. "
                "Set judge.price_per_million = [input, output] in dollars."
            )
        return cls(prices[0], prices[1], 5 if settings.model == "claude-haiku-5-5" else 1)

    def cost(self, fresh: int, output: int, cache_written: int = 0, cache_read: int = 0) -> float:
        factor = self.long_prompt_factor if fresh + cache_written + cache_read > _LONG_PROMPT else 1
        weighted = fresh + _CACHE_WRITE * cache_written + _CACHE_READ * cache_read
        return factor * (weighted * self.input + output * self.output) / 1e6

    def most(self, body: Json, output_tokens: int) -> float:
        """No token is shorter than a byte."""
        return self.cost(0, output_tokens, cache_written=_size(body))

    def likely(self, body: Json) -> float:
        return self.cost(_size(body) // 3, _USUAL_OUTPUT_TOKENS)


def _size(body: Json) -> int:
    return len(json.dumps(body, ensure_ascii=False).encode())


def spent_today(desk: Desk) -> float:
    with desk.db.read() as session:
        return _spent(session, today(desk.settings.daily))


def _spent(session: Session, day: date) -> float:
    return float(session.exec(select(func.sum(Spend.usd)).where(Spend.day == day.isoformat())).one() or 0)


def reserve(settings: Settings, session: Session, digest: str, usd: float) -> int | None:
    """The reservation's id; or None while calls under way hold the money or are judging the same content.

    What a killed process had set aside stays spent, since its call may have been charged.
    """
    day = today(settings.daily)
    unsettled = session.exec(
        select(Spend).where(col(Spend.day) >= (day - timedelta(1)).isoformat(), Spend.holder != "")
    )
    under_way = [spend for spend in unsettled if still_holds(spend.holder, spend.expires)]
    if any(spend.digest == digest for spend in under_way):
        return None
    over = _spent(session, day) + usd - settings.judge.daily_budget_usd
    if over > sum(spend.usd for spend in under_way):
        raise OverBudget
    if over > 0:
        return None
    expires = now() + timedelta(seconds=settings.judge.timeout_seconds + 30)
    spend = Spend(day=day.isoformat(), digest=digest, usd=usd, holder=new_holder(), expires=expires)
    session.add(spend)
    session.flush()
    return spend.id


def settle(session: Session, reservation: int, usd: float | None) -> bool:
    """False if it was settled already. With no known cost, as after a time-out, all that was set aside is spent."""
    spend = session.get_one(Spend, reservation)
    was_open = bool(spend.holder)
    spend.holder, spend.usd = "", spend.usd if usd is None else usd
    return was_open
