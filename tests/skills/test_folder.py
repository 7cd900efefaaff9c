"""Skills and folders as their authors keep them."""

import os

import pytest

from skilldesk.skills.limits import Limits
from skilldesk.skills.reading.folder import FolderTree
from tests.support import GitRepository, skill, write

WORKING = {"a/SKILL.md": skill("a"), "a/keep.log": "k", "a/run.log": "r", "a/out/x": "x", "a/__pycache__/x.pyc": "p"}


def served(folder):
    return {path for path, node in FolderTree(folder, Limits()).listing.items() if node.mode != "ignored"}


def test_the_repository_around_a_folder_decides_what_is_ignored(tmp_path):
    GitRepository(tmp_path / "r").commit({".gitignore": "*.log\nout\n", "skills/a/keep.log": "k"})
    assert served(write(tmp_path / "r/skills", WORKING)) == {"a/SKILL.md", "a/keep.log"}


@pytest.mark.parametrize(("pattern", "named"), [(".claude/", "."), (".claude/", ".claude/skills"), ("*", ".")])
def test_a_skill_that_is_itself_ignored_answers_to_its_own_rules(tmp_path, pattern, named):
    GitRepository(tmp_path / "r").commit({".gitignore": pattern, ".claude/settings.json": "{}"})
    write(tmp_path / "r/.claude/skills", WORKING | {"a/.gitignore": "*.log"})
    own = {path.partition("a/")[2] for path in served(tmp_path / "r" / named) if "a/" in path}
    assert own == {"SKILL.md", ".gitignore", "out/x"}


def test_a_folder_that_cannot_be_listed_is_named_beside_the_others(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "s", {"a/SKILL.md": skill("a")}))
    for _ in range(18):
        os.mkdir("x" * 250)  # noqa: PTH102 (the whole path is too long)
        os.chdir("x" * 250)
    tree = FolderTree(tmp_path / "s", Limits())
    assert "a/SKILL.md" in tree.listing
    assert list(tree.unlisted.values()) == ["the folder cannot be read: File name too long"]
