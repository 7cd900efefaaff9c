"""The local log of what was picked. It informs people; routing never reads it."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from skilldesk.disk import write_atomically
from skilldesk.home import Home
from skilldesk.router.entry import Answer
from skilldesk.router.prompts import is_request
from skilldesk.settings.routing import RouterSettings

DAYS_KEPT = 90
_MOST_REQUEST_CHARACTERS = 2000


class LoggedPick(NamedTuple):
    id: str
    at: datetime
    outcome: str
    names: list[str]
    confidence: float
    request: str


def read(log: Path) -> Iterator[LoggedPick]:
    with suppress(FileNotFoundError), log.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # A line cut short by a full disk.
                row = json.loads(line)
                at = datetime.fromtimestamp(row["at"], UTC)
                yield LoggedPick(row["id"], at, row["outcome"], row["names"], row["confidence"], row["request"])


def drop_old(log: Path) -> None:
    """A desk moves its log into the database, but a laptop has only this. It is rewritten at most once a day."""
    start = datetime.now(UTC) - timedelta(DAYS_KEPT)
    with suppress(OSError):
        oldest = next(read(log), None)
        if oldest and oldest.at < start:
            kept = (pick for pick in read(log) if pick.at >= start + timedelta(1))
            lines = (json.dumps(pick._asdict() | {"at": pick.at.timestamp()}) + "\n" for pick in kept)
            write_atomically(log, "".join(lines).encode(), 0o600)


def record(home: Home, options: RouterSettings, prompt: str, answer: Answer) -> None:
    """Only the team's entries are named, and an agent's own commands are left out."""
    result = answer.result
    names = [entry.name for entry in answer.entries if entry.digest]
    if not is_request(prompt, result) or not (answer.is_teams or names):
        return
    line = {
        "id": os.urandom(12).hex(),
        "at": time.time(),
        "outcome": result.outcome,
        "names": names,
        "confidence": round(result.confidence, 3),
        "request": prompt[:_MOST_REQUEST_CHARACTERS] if options.log_requests else "",
    }
    drop_old(home.picks)
    # A full disk must not cost the user their answer.
    with suppress(OSError), os.fdopen(os.open(home.picks, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "w") as log:
        log.write(json.dumps(line) + "\n")
