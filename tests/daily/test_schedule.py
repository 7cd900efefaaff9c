from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from skilldesk.daily.schedule import next_due

BERLIN = ZoneInfo("Europe/Berlin")


def simulate(moments, status="done"):
    runs = []
    for moment in moments:
        if next_due(runs, moment, time(2, 30), BERLIN) <= moment:
            runs.insert(0, (moment, status))
    return [started.astimezone(BERLIN) for started, _ in runs[::-1]]


def ticks(start, hours):
    return [start + timedelta(minutes=10 * number) for number in range(hours * 6)]


@pytest.mark.parametrize("start", [datetime(2027, 3, 26, 12, tzinfo=UTC), datetime(2027, 10, 29, 12, tzinfo=UTC)])
def test_daylight_saving_neither_skips_nor_doubles_a_run(start):
    assert [run.date() for run in simulate(ticks(start, 72))] == [start.date() + timedelta(days) for days in range(4)]


def test_runs_missed_while_asleep_happen_once_on_waking():
    start = datetime(2027, 1, 4, 12, tzinfo=UTC)
    assert [run.day for run in simulate(ticks(start, 2) + ticks(start + timedelta(days=5), 6))] == [4, 9]


def test_a_partial_run_resumes_after_the_limit_resets_but_not_for_ever():
    runs = simulate(ticks(datetime(2027, 1, 4, 2, tzinfo=UTC), 20), "partial")
    assert len(runs) == 4 and runs[1] - runs[0] > timedelta(hours=1)


def test_an_interrupted_run_is_due_again_at_once():
    started = datetime(2027, 1, 4, 12, tzinfo=UTC)
    assert next_due([(started, "interrupted")], started + timedelta(minutes=1), time(2, 30), BERLIN) == started
