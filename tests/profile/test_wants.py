import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.profile.wants import add_want, close_want, open_wants, remove_want


def wanted(desk):
    with desk.db.read() as session:
        return open_wants(session)


def test_a_want_whose_text_is_a_number_is_removed_by_that_text(desk):
    add_want(desk.db, "edit videos")
    add_want(desk.db, "1")
    remove_want(desk.db, "1")
    assert wanted(desk) == ["edit videos"]


def test_a_want_is_kept_once_whatever_its_case(desk):
    add_want(desk.db, "Éditer des vidéos")
    add_want(desk.db, "éditer  des vidéos")
    assert wanted(desk) == ["Éditer des vidéos"]


@pytest.mark.parametrize("text", ["the", "video " * 100])
def test_an_empty_or_endless_want_is_refused(desk, text):
    with pytest.raises(SkilldeskError, match="up to 500"):
        add_want(desk.db, text)


def test_an_unknown_want_cannot_be_removed(desk):
    with pytest.raises(SkilldeskError, match="no such want"):
        remove_want(desk.db, "7")


def test_only_an_entry_can_close_a_want(desk):
    add_want(desk.db, "edit videos")
    with pytest.raises(SkilldeskError, match="register has no ffmpeg"):
        close_want(desk.db, "edit videos", "ffmpeg")
