import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.profile.stored import Profile, Project, load_profile, say, store_project
from skilldesk.store.vocabulary import SourceKind


def stored(desk):
    with desk.db.read() as session:
        return load_profile(session)


@pytest.mark.parametrize(("text", "refusal"), [("word " * 2000, "5,000 characters"), ("?!", "Say what")])
def test_what_cannot_be_said_changes_nothing(desk, text, refusal):
    with pytest.raises(SkilldeskError, match=refusal):
        say(desk.db, text)
    assert stored(desk) == Profile()


def test_a_sentence_that_is_said_again_moves_to_the_end(desk):
    for text in ("No Vue", "We use Vue", "no  vue"):
        say(desk.db, text)
    assert stored(desk).sentences == ["We use Vue", "no vue"]


def test_a_project_that_was_removed_is_not_brought_back_by_a_late_reading(desk):
    store_project(desk.db, Project(SourceKind.FOLDER, "/api", "api"), may_add=False)
    assert stored(desk).projects == []
