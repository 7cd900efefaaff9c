"""The deciders' daily cap. The router has no database, so each machine counts in a file of its home."""

import json
import time
from collections import defaultdict
from contextlib import suppress
from datetime import date

from filelock import FileLock

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.protocol.check_in import monday_of, recent_weeks


def _spent_by_day(home: Home) -> dict[str, float]:
    """In the weeks that insights shows."""
    first = recent_weeks(date.today())[0].isoformat()  # noqa: DTZ011 (this machine's day)
    with suppress(FileNotFoundError, ValueError, AttributeError):
        return {day: usd for day, usd in json.loads(home.decider_spend.read_bytes()).items() if day >= first}
    return {}


def spent_by_week(home: Home) -> dict[date, float]:
    weeks = defaultdict[date, float](float)
    for day, usd in _spent_by_day(home).items():
        weeks[monday_of(date.fromisoformat(day))] += max(usd, 0)
    return dict(weeks)


class Allowance:
    """For one call. What is set aside stays so if the call's cost is never told."""

    def __init__(self, home: Home, cap: float) -> None:
        self._home = home
        self._cap = cap
        self._day = time.strftime("%Y-%m-%d")
        self._held = 0.0

    def set_aside(self, usd: float) -> None:
        try:
            self._add(usd)
        except OSError:
            raise SkilldeskError("its spending cannot be recorded in the home folder") from None
        self._held = usd

    def settle(self, usd: float) -> None:
        with suppress(OSError):
            self._add(usd - self._held, is_owed=True)

    def _add(self, usd: float, *, is_owed: bool = False) -> None:
        with FileLock(self._home.decider_spend.with_suffix(".lock"), timeout=1):
            days = _spent_by_day(self._home)
            days[self._day] = days.get(self._day, 0) + usd
            if days[self._day] > self._cap and not is_owed:
                raise SkilldeskError(f"its cap of ${self._cap:.2f} a day, router.decider_budget_usd, is reached")
            write_atomically(self._home.decider_spend, json.dumps(days).encode())
