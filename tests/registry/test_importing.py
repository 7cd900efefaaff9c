import pytest

from skilldesk.errors import Conflict
from tests.support import skill, skills, write


@pytest.fixture
def ours(curator, tmp_path):
    """A folder of two skills, which has been imported."""
    folder = write(tmp_path / "ours", skills("slides", "mastodon"))
    curator.import_from(folder)
    return folder


def test_a_folder_that_came_in_with_its_parent_is_left_alone(curator, ours):
    assert curator.import_from(ours / "skills/slides") == ([], [])
    assert curator.states("slides") == ["admitted"]


def test_a_parent_folder_brings_only_what_is_not_there_yet(curator, tmp_path):
    folder = write(tmp_path / "ours", skills("slides", "mastodon"))
    curator.import_from(folder / "skills/slides")
    decisions, _ = curator.import_from(folder)
    assert [decision.name for decision in decisions] == ["mastodon"]


def test_a_clash_names_the_source_that_holds_the_name(curator, ours):
    write(ours, {"skills/slides/SKILL.md": skill("slides", "Changed.")})
    with pytest.raises(Conflict) as refused:
        curator.import_from(ours / "skills/slides")
    assert f"the name slides is already in the register, from {ours}. " in str(refused.value)


def test_the_same_bytes_in_another_folder_are_a_clash(curator, ours, tmp_path):
    with pytest.raises(Conflict):
        curator.import_from(write(tmp_path / "theirs", skills("slides")))


def test_replacing_moves_an_entry_to_the_inner_folder(curator, ours):
    curator.import_from(ours / "skills/slides", replace=True)
    assert curator.entries()[1].source == str(ours / "skills/slides")
