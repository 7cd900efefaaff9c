from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from skilldesk.profile.stored import say
from skilldesk.queue import freshness


@pytest.fixture
def reasons(desk, monkeypatch):
    monkeypatch.setattr(freshness, "now", lambda: datetime(2026, 1, 1, tzinfo=UTC))

    def of(product, sentence=""):
        if sentence:
            say(desk.db, sentence)
        with desk.db.read() as session:
            facts = freshness.FreshnessFacts(session)
        return [fact.reason for fact in facts.staleness(SimpleNamespace(source_id=1, subjects=f"en|3{product}"))]

    return of


@pytest.mark.parametrize("versions", ["18", "16-18"])
def test_a_version_whose_support_has_ended_is_stale(reasons, versions):
    assert reasons(f"Node.js@{versions}") == [f"It is for Node.js {versions}, whose support ended on 2025-04-30."]


@pytest.mark.parametrize(("versions", "used"), [("17.0", "19"), ("19", "18"), ("19+", "18")])
def test_another_major_version_than_the_teams_is_flagged(reasons, versions, used):
    assert reasons(f"React@{versions}", f"We use React {used}") == [f"It is for React {versions}, and you use {used}."]


@pytest.mark.parametrize("versions", ["18", "16+", "17-20", "18.2"])
def test_the_teams_own_version_is_never_flagged(reasons, versions):
    assert reasons(f"React@{versions}", "We use React 18.3") == []


@pytest.mark.parametrize("versions", ["99", "16+", "16,24", ""])
def test_a_skill_that_serves_a_supported_version_is_not_stale(reasons, versions):
    assert reasons(f"Node.js@{versions}") == []
