"""The clock, with a run that does nothing."""

import threading

import pytest

from skilldesk.daily.clock import Clock
from skilldesk.daily.report import RunReport
from skilldesk.daily.run import recent_runs
from skilldesk.errors import DatabaseFailed, SkilldeskError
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


def test_named_sources_are_tried_again_after_a_fault(clock, desk, told, monkeypatch):
    asked = []

    def run_daily(desk, progress, sources, **options):
        asked.append(sources)
        if len(asked) == 1:
            raise DatabaseFailed("It is locked.")

    monkeypatch.setattr("skilldesk.daily.clock.run_daily", run_daily)
    monkeypatch.setattr("skilldesk.daily.clock.BackgroundScheduler.start", lambda scheduler: None)
    finish(started_by(Clock(desk, quietly, told.append, ["acme/kit"]).start))
    assert asked == [["acme/kit"], ["acme/kit"]]


def test_a_tick_does_not_wait_behind_a_slow_embedding(clock, desk, queued, monkeypatch):
    started = threading.Event()
    may_end = threading.Event()
    monkeypatch.setattr("skilldesk.daily.clock.fill_vectors", lambda *_: started.set() or may_end.wait())
    slow = started_by(clock.tick)
    started.wait(60)
    later = started_by(clock.tick)
    finish(later)
    waiting = [thread for thread in later if thread.is_alive()]
    may_end.set()
    finish(slow)
    assert waiting == []
