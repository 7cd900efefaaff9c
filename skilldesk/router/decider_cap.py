"""The deciders' daily cap. The router has no database, so each machine counts in a file of its home."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date

from filelock import FileLock

from skilldesk.backends.spending import Charge, fits
from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.protocol.check_in import monday_of, recent_weeks


def _spent_by_day(home: Home) -> dict[str, float]:
    """Returns only the days of the weeks that `insights` shows."""
    first = recent_weeks(date.today())[0].isoformat()  # noqa: DTZ011 (this machine's day)
    with suppress(FileNotFoundError, ValueError, AttributeError):
        return {day: usd for day, usd in json.loads(home.decider_spend.read_bytes()).items() if day >= first}
    return {}


def spent_by_week(home: Home) -> dict[date, float]:
    weeks = defaultdict[date, float](float)
    for day, usd in _spent_by_day(home).items():
        weeks[monday_of(date.fromisoformat(day))] += max(usd, 0)
    return dict(weeks)


class DeciderCap:
    """The cap as one call sees it. A prompt cannot wait, so calls under way count as if they cost their most."""

    def __init__(self, home: Home, usd: float) -> None:
        self._home = home
        self._usd = usd
        self._day = time.strftime("%Y-%m-%d")

    def set_aside(self, usd: float) -> bool:
        cap_reached = f"its cap of ${self._usd:.2f} a day, router.decider_budget_usd, is reached"
        try:
            with self._days() as days:
                fits(usd, self._usd - days[self._day], 0, cap_reached)
                days[self._day] += usd
        except OSError:
            raise SkilldeskError("its spending cannot be recorded in the home folder") from None
        return True

    def settle(self, charge: Charge) -> None:
        if charge.cost is not None:
            with suppress(OSError), self._days() as days:
                days[self._day] += charge.cost - charge.most

    @contextmanager
    def _days(self) -> Iterator[dict[str, float]]:
        """Gives each day's dollars to be changed, under a lock that every process takes."""
        with FileLock(self._home.decider_spend.with_suffix(".lock"), timeout=1):
            days = defaultdict(float, _spent_by_day(self._home))
            yield days
            write_atomically(self._home.decider_spend, json.dumps(days).encode())
