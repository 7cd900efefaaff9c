"""This laptop's log of the team's entries that its agents loaded. It has a file for each day, and no text."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skilldesk.home import Home

# Longer than the weeks that a check-in tells of.
_SECONDS_KEPT = 100 * 24 * 3600


def _day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment))


def record_use(home: Home, key: str, slug: str, occasion: str) -> None:
    """`key` is the register's. An entry counts once for each occasion."""
    now = int(time.time())
    with suppress(OSError):
        home.uses.mkdir(mode=0o700, exist_ok=True)
        with (home.uses / _day_of(now)).open("ab", buffering=0) as log:
            log.write(f"{json.dumps([key, slug, occasion, now])}\n".encode())


def read_uses(home: Home, key: str) -> Iterator[tuple[int, str]]:
    """Yields the time and the slug of each."""
    for file in home.uses.glob("*"):
        times = {}
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A line cut short by a full disk.
                register, slug, occasion, at = json.loads(line)
                if register == key:
                    times[slug, occasion] = at
        yield from ((at, slug) for (slug, _), at in times.items())


def conversation_file(home: Home, conversation: object) -> Path:
    """Its time is when the agent started that conversation, and so read its skills."""
    return home.conversations / re.sub(r"\W", "-", str(conversation))[:100]


def drop_old_uses(home: Home) -> None:
    for file in home.conversations.glob("*"):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < time.time() - _SECONDS_KEPT:
                file.unlink()
    for file in home.uses.glob("*"):
        if file.name < _day_of(time.time() - _SECONDS_KEPT):
            file.unlink(missing_ok=True)
