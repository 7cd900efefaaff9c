from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from skilldesk.profile.stored import say
from skilldesk.queue import freshness


@pytest.fixture
def reasons(desk, monkeypatch):
    monkeypatch.setattr(freshness, "now", lambda: datetime(2026, 1, 1, tzinfo=UTC))

    def of(acts_on, sentence=""):
        if sentence:
            say(desk.db, sentence)
        with desk.db.read() as session:
            facts = freshness.FreshnessFacts(session)
        return [fact.reason for fact in facts.staleness(SimpleNamespace(source_id=1, acts_on=acts_on))]

    return of


def test_a_version_whose_support_has_ended_is_stale(reasons):
    assert reasons("Node.js@16,18") == ["It acts on Node.js 18, whose support ended on 2025-04-30."]


def test_a_version_behind_the_teams_is_stale(reasons):
    assert reasons("React@17.0", "We use React 19") == ["It acts on React 17.0, and you use 19."]


def test_the_teams_own_version_is_never_stale(reasons):
    assert reasons("Node.js@18", "We use Node.js 18") == []


@pytest.mark.parametrize("acts_on", ["Node.js@99", "Node.js@16+", "Node.js@16,24", ""])
def test_a_skill_that_serves_a_supported_version_is_not_stale(reasons, acts_on):
    assert reasons(acts_on) == []
