"""When the next run is due, from the recorded runs alone."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

from skilldesk.store.vocabulary import RunStatus

# GitHub's limits reset hourly.
_RESUME_AFTER = timedelta(minutes=65)
_MOST_A_DAY = 4


def next_due(runs: Sequence[tuple[datetime, RunStatus]], now: datetime, at: time, zone: tzinfo) -> datetime:
    """`runs` are (started, status), newest first. A time that has passed means now.

    Each local date has exactly one instant, whether daylight saving repeats its hour or skips it.
    """
    today = now.astimezone(zone).date()
    instants = [datetime.combine(today + timedelta(days), at, zone).astimezone(UTC) for days in range(-2, 3)]
    latest = max(instant for instant in instants if instant <= now)
    coming = min(instant for instant in instants if instant > now)
    since = [(started, status) for started, status in runs if latest <= started < coming]
    if not since:
        return latest
    started, status = since[0]
    if status in (RunStatus.DONE, RunStatus.RUNNING) or len(since) >= _MOST_A_DAY:
        return coming
    if status == RunStatus.INTERRUPTED:
        return started
    return min(started + _RESUME_AFTER, coming)
