import pytest

from skilldesk.skills.files import File
from skilldesk.skills.managed_folder import ManagedFolder
from tests.support import Link, files_in, write


@pytest.fixture
def folder(tmp_path):
    old = {"a/SKILL.md": "Old", "a/extra.md": "Old", "b.md": "Old"}
    return ManagedFolder(write(tmp_path / "skills", old), tmp_path / "drafts")


@pytest.mark.parametrize("can_swap", [True, False])
def test_publishing_replaces_a_whole_entry(folder, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr("skilldesk.disk._swap_in_one_step", lambda first, second: False)
    with folder.drafting():
        folder.draft([File("a/SKILL.md", b"New"), File("b.md", b"New")])
        assert set(files_in(folder.path).values()) == {b"Old"}
        folder.publish("a")
        folder.publish("b.md")
    assert files_in(folder.path) == {"a/SKILL.md": b"New", "b.md": b"New"}
    assert not folder.drafts.exists()


def test_publishing_can_keep_what_was_there(folder, tmp_path):
    folder.draft([File("b.md", b"New")])
    folder.publish("b.md", tmp_path / "kept")
    assert files_in(tmp_path / "kept") == {"b.md": b"Old"}


def test_removing_a_link_spares_its_target(folder):
    write(folder.path, {"link": Link("a")})
    folder.remove("link")
    assert sorted(path.name for path in folder.path.rglob("*")) == ["SKILL.md", "a", "b.md", "extra.md"]


def test_no_draft_is_written_through_a_link(folder, tmp_path):
    outside = write(tmp_path / "outside", {"mine": "Mine"})
    folder.drafts.symlink_to(outside)
    with folder.drafting():
        folder.draft([File("c.md", b"New")])
        assert list(files_in(outside)) == ["mine"]


def test_a_file_does_not_replace_a_folder_that_holds_something(folder):
    with folder.drafting(), pytest.raises(IsADirectoryError):
        folder.draft([File("a", b"New")])
        folder.publish("a")
    assert len(files_in(folder.path / "a")) == 2
