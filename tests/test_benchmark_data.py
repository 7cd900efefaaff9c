"""Getting the benchmarks' public data."""

import pytest

from benchmarks import data
from tests.support import GitRepository, files_in, write


def test_only_the_listed_files_of_the_pinned_commit_are_downloaded(tmp_path):
    repository = GitRepository(tmp_path / "kit")
    repository.commit({"a[1]/SKILL.md": "Then.", "other.md": "Not listed."})
    pinned = repository.run("rev-parse", "HEAD").strip()
    repository.commit({"a[1]/SKILL.md": "Now."})
    data.download(repository.url, pinned, tmp_path / "got", ["a[1]/SKILL.md"])
    assert files_in(tmp_path / "got") == files_in(write(tmp_path / "expected", {"a[1]/SKILL.md": "Then."}))


def test_data_is_taken_from_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "DATA", tmp_path / "data")
    data.copy_from(write(tmp_path / "given", {"routing/set/cases.jsonl": "{}"}))
    assert data.data_path("routing/set/cases.jsonl").read_text() == "{}"


def test_missing_data_names_the_command_that_gets_it(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "DATA", tmp_path / "data")
    with pytest.raises(SystemExit, match="benchmarks.data"):
        data.data_path("corpus")


def test_a_copy_of_read_only_data_can_be_written_again(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "DATA", tmp_path / "data")
    given = write(tmp_path / "given", {"routing/cases.jsonl": "{}"})
    (given / "routing/cases.jsonl").chmod(0o444)
    (given / "routing").chmod(0o555)
    data.copy_from(given)
    assert all(path.stat().st_mode & 0o200 for path in data.DATA.rglob("*"))
