import pytest

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry.undoing import last_undoable, undone_with
from tests.curator import PERSON
from tests.support import skill


def test_undoing_a_rejection_offers_no_downgrade(stocked):
    stocked.admit("slides")
    stocked.change("slides", "Two.")
    rejection = stocked.reject("slides")
    stocked.change("slides", "Three.")
    stocked.undo(rejection.sequence)
    assert stocked.states("slides") == ["admitted", "superseded", "waiting"]
    stocked.admit("slides")
    assert stocked.entries()[0].update is None


def test_undoing_a_reopening_brings_back_the_revision_that_it_outdated(stocked):
    rejection = stocked.reject("slides")
    stocked.change("slides", "Two.")
    stocked.reopen(rejection.candidate_id)
    assert stocked.states("slides") == ["waiting", "superseded"]
    stocked.undo()
    assert stocked.states("slides") == ["rejected", "waiting"]


@pytest.mark.parametrize(("decision", "state"), [("admit", "admitted"), ("reject", "rejected"), ("undo", "rejected")])
def test_what_upstream_has_waits_again_once_a_reopened_revision_is_decided(either_database, stocked, decision, state):
    old = stocked.reject("slides").candidate_id
    stocked.change("slides", "Two.")
    stocked.reopen(old)
    stocked.crawl({})
    assert stocked.states("slides") == ["waiting", "superseded"]
    if decision == "undo":
        stocked.undo()
    else:
        getattr(stocked, decision)(old)
    stocked.crawl({})
    assert stocked.states("slides") == [state, "waiting"]
    stocked.admit("slides")
    assert "Two." in stocked.served("slides")


@pytest.fixture
def renamed_with_a_rejected_copy(curator):
    """The decision that admitted it."""
    files = {"skills/notes/SKILL.md": skill("notes", "One.")}
    curator.crawl(files)
    admission = curator.admit("notes", name="ours")
    curator.crawl(files, source="copy")
    curator.reject("notes")
    return admission


def test_undo_does_not_bring_back_rejected_files_under_another_name(curator, renamed_with_a_rejected_copy):
    revocation = curator.revoke("ours")
    with pytest.raises(Conflict, match="the content of ours was rejected"):
        curator.undo(revocation.sequence)
    assert curator.names() == []


def test_a_rollback_does_not_bring_back_rejected_files_under_another_name(curator, renamed_with_a_rejected_copy):
    curator.change("notes", "Two.")
    curator.admit("notes")
    with pytest.raises(SkilldeskError, match="That version was rejected"):
        curator.roll_back("ours", renamed_with_a_rejected_copy.sequence)
    assert "Two." in curator.served("ours")


def test_a_rejected_copy_does_not_stop_an_edit_from_being_undone(curator, renamed_with_a_rejected_copy):
    curator.undo(curator.edit("ours", name="minutes").sequence)
    assert curator.names() == ["ours"]


def test_undo_passes_over_what_can_no_longer_be_undone(either_database, stocked):
    stocked.admit("mastodon")
    stocked.snooze("slides")
    stocked.change("slides", "Two.")
    with pytest.raises(Conflict, match="is now superseded"):
        stocked.undo(2)
    assert stocked.undo()[0].undoes == 1
    assert last_undoable(stocked.db, PERSON.name) == []


def test_rejections_that_were_made_together_are_undone_together(stocked):
    stocked.reject(1, 2)
    assert [decision.undoes for decision in stocked.undo()] == [2, 1]


def test_any_admission_of_a_batch_stands_for_all(either_database, stocked):
    stocked.admit(1, 2, 3, as_batch=True)
    assert [decision.sequence for decision in undone_with(stocked.db, 2)] == [1, 2, 3]


def test_a_revocation_is_not_undone_once_another_skill_has_the_name(stocked):
    stocked.admit("slides")
    revocation = stocked.revoke("slides")
    stocked.admit("mastodon", name="slides")
    with pytest.raises(Conflict, match="slides has changed since"):
        stocked.undo(revocation.sequence)
