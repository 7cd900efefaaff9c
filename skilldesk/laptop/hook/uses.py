"""This laptop's log of the team's entries that its agents loaded. It has a file for each week, and no time or text."""

import json
import time
from collections import Counter
from contextlib import suppress

from skilldesk.home import Home

_DAY_SECONDS = 24 * 3600


def record_use(home: Home, key: str, slug: str, occasion: str) -> None:
    """`key` is the register's. An entry counts once for each occasion."""
    now = time.time()
    monday = time.strftime("%Y-%m-%d", time.gmtime(now - time.gmtime(now).tm_wday * _DAY_SECONDS))
    with suppress(OSError):
        home.uses.mkdir(mode=0o700, exist_ok=True)
        with (home.uses / monday).open("ab", buffering=0) as log:
            log.write(f"{json.dumps([key, slug, occasion])}\n".encode())


def uses_in_week(home: Home, key: str, monday: str) -> Counter[str]:
    counts = Counter[str]()
    with suppress(FileNotFoundError):
        for line in set((home.uses / monday).read_bytes().splitlines()):
            with suppress(ValueError):  # A line cut short by a full disk.
                register, slug, _ = json.loads(line)
                if register == key:
                    counts[slug] += 1
    return counts


def drop_uses_before(home: Home, monday: str) -> None:
    for file in home.uses.glob("*"):
        if file.name < monday:
            file.unlink(missing_ok=True)
