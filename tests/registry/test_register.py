"""Revoking, editing and rolling back entries."""

import pytest

import skilldesk
from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry import decide
from skilldesk.registry.publish import publish
from tests.curator import PERSON
from tests.support import REQUESTS, skill


def test_a_revocation_needs_no_rebuild(stocked):
    stocked.admit("slides", "mastodon")
    publish(stocked.desk)
    stocked.revoke("slides")
    assert "slides" not in str(skilldesk.route(REQUESTS["slides"])["candidates"])
    assert skilldesk.route("/slides")["picks"] == []


def test_an_entry_that_changed_since_it_was_seen_is_a_conflict(stocked):
    stocked.admit("slides")
    with pytest.raises(Conflict, match="slides has changed since you saw it"):
        decide.revoke(stocked.desk, PERSON, {"slides": "0" * 64})


def test_the_admitted_version_serves_until_the_next_is_admitted(stocked):
    stocked.admit("slides")
    stocked.change("slides", "New.")
    assert stocked.served("slides") == skill("slides")
    stocked.admit("slides")
    assert stocked.served("slides").endswith("New.")


def test_a_rollback_serves_the_earlier_version_until_it_is_undone(either_database, stocked):
    stocked.admit("slides")
    stocked.change("slides", "New.")
    stocked.admit("slides")
    stocked.roll_back("slides", 1)
    assert stocked.served("slides") == skill("slides")
    with pytest.raises(Conflict):
        stocked.undo(2)
    stocked.undo(3)
    assert stocked.served("slides").endswith("New.")
    assert stocked.actions() == ["admit", "admit", "rollback", "undo"]


def test_a_rollback_past_an_edit_keeps_the_admission(stocked):
    stocked.admit("slides", reason="Useful")
    admitted = stocked.entries()
    stocked.edit("slides", examples=["make a deck"])
    stocked.roll_back("slides", 1)
    assert stocked.entries() == admitted
    with pytest.raises(SkilldeskError, match="change nothing"):
        stocked.roll_back("slides", 1)


def test_an_edit_cannot_take_another_entrys_name(stocked):
    stocked.admit("slides", "mastodon")
    with pytest.raises(Conflict, match="already in the register"):
        stocked.edit("slides", name="mastodon")
