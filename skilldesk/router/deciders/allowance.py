"""The deciders' daily cap. The router has no database, so each machine counts in a file of its home."""

import json
import time
from contextlib import suppress

from filelock import FileLock

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home


class Allowance:
    """For one call. What is set aside stays so if the call's cost is never told."""

    def __init__(self, home: Home, cap: float) -> None:
        self._file = home.folder / "decider-spend.json"
        self._cap, self._day, self._held = cap, time.strftime("%Y-%m-%d"), 0.0

    def set_aside(self, usd: float) -> None:
        try:
            self._add(usd)
        except OSError:
            raise SkilldeskError("its spending cannot be recorded in the home folder") from None
        self._held = usd

    def settle(self, usd: float) -> None:
        if time.strftime("%Y-%m-%d") == self._day:
            with suppress(OSError):
                self._add(usd - self._held, is_owed=True)

    def _add(self, usd: float, *, is_owed: bool = False) -> None:
        with FileLock(self._file.with_suffix(".lock"), timeout=1):
            total = usd
            with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
                total += json.loads(self._file.read_bytes())[self._day]
            if total > self._cap and not is_owed:
                raise SkilldeskError(f"its cap of ${self._cap:.2f} a day is reached")
            write_atomically(self._file, json.dumps({self._day: total}).encode())
