"""The clock, with a run that does nothing."""

import threading

import pytest

from skilldesk.daily.clock import Clock
from skilldesk.daily.report import RunReport
from skilldesk.daily.run import recent_runs
from skilldesk.errors import SkilldeskError
from skilldesk.progress import quietly
from skilldesk.store.leases import lease
from skilldesk.store.tables import Run, now


@pytest.fixture
def told():
    return []


@pytest.fixture
def clock(desk, told, monkeypatch):
    monkeypatch.setattr("skilldesk.daily.run._stages", lambda *_: RunReport())
    monkeypatch.setattr("skilldesk.daily.clock.fill_vectors", lambda *_: 0)
    monkeypatch.setattr("skilldesk.daily.clock._RETRY_SECONDS", 0.01)
    return Clock(desk, quietly, told.append)


def started_by(action):
    before = set(threading.enumerate())
    action()
    return set(threading.enumerate()) - before


def finish(threads):
    for thread in threads:
        thread.join(60)


def test_ticks_start_only_the_run_that_is_due(clock, desk, told):
    for _ in range(3):
        finish(started_by(clock.tick))
    assert len(recent_runs(desk.db)) == 1 and told[0].startswith("Run done")


def test_a_tick_starts_nothing_while_another_process_has_the_lease(clock, desk, told):
    with lease(desk.db, "daily run", ""):
        finish(started_by(clock.tick))
    assert (recent_runs(desk.db), told) == ([], [])


def test_runs_that_are_asked_for_during_another_become_one_after_it(clock, desk):
    with lease(desk.db, "daily run", ""):
        with desk.db.write() as session:
            session.add(Run(started=now(), status="done"))
        waiting = started_by(lambda: [clock.tick(even_if_not_due=True) for _ in range(3)])
        assert len(recent_runs(desk.db)) == 1
    finish(waiting)
    assert len(recent_runs(desk.db)) == 2


def test_a_fault_does_not_stop_the_clock(clock, desk, told, monkeypatch):
    def fail(*_):
        raise SkilldeskError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr("skilldesk.daily.run._stages", fail)
        finish(started_by(clock.tick))
    assert told == ["The disk is full."]
    finish(started_by(clock.tick))
    assert [run.status for run in recent_runs(desk.db)] == ["done", "interrupted"]
