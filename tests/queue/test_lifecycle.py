from datetime import timedelta

import pytest

from skilldesk.errors import Conflict
from skilldesk.queue import changes
from skilldesk.queue.lifecycle import StateEvent, after, after_crawl, after_undo
from skilldesk.shortlist import today
from skilldesk.store.tables import now
from skilldesk.store.vocabulary import State
from tests.support import skills


@pytest.mark.parametrize("state", ["rejected", "revoked"])
def test_only_reopening_moves_what_was_refused(state):
    assert after(State(state), StateEvent.REOPEN) == "waiting"
    assert after_crawl(State(state), is_upstream=True) == state
    for event in set(StateEvent) - {StateEvent.REOPEN}:
        with pytest.raises(Conflict):
            after(State(state), event)


@pytest.mark.parametrize(
    ("newer", "state"), [("waiting", "superseded"), ("admitted", "superseded"), ("rejected", "waiting")]
)
def test_an_undo_reopens_only_what_has_not_been_overtaken(newer, state):
    assert after_undo(State.WAITING, newer=[State(newer)]) == state


def test_a_snooze_ends_by_itself(stocked, monkeypatch):
    stocked.snooze("slides", days=3)
    assert "slides" not in [row.name for row in today.todays_rows(stocked.desk)]
    monkeypatch.setattr(changes, "now", lambda: now() + timedelta(days=4))
    assert "slides" in [row.name for row in today.todays_rows(stocked.desk)]


def test_a_rejection_stays_when_upstream_returns_to_its_bytes(stocked):
    stocked.reject("slides")
    stocked.change("slides", "Better.")
    stocked.crawl(skills("slides"))
    assert stocked.states("slides") == ["rejected", "superseded"]
