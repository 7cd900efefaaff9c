"""What is committed in a repository on this disk."""

import os
import subprocess
from pathlib import Path

from skilldesk.skills.files import File


def committed_files(folder: Path, revision: str, path: str) -> list[File]:
    """Those at or under the path, which starts at the folder. None if git has no such revision there."""
    files = []
    for line in _git(folder, "ls-tree", "-r", "-z", revision, "--", path).split(b"\0")[:-1]:
        about, _, name = os.fsdecode(line).partition("\t")
        mode, kind, blob = about.split()
        if kind == "blob":
            files.append(File(name, _git(folder, "cat-file", "blob", blob), mode == "100755"))
    return files


def committed_names(folder: Path) -> list[str]:
    """What the folder holds in HEAD."""
    return os.fsdecode(_git(folder, "ls-tree", "-z", "--name-only", "HEAD")).split("\0")[:-1]


def shared_revisions(folder: Path) -> list[str]:
    """Those that others may be reading: the last commit, and what was last pushed or fetched of its branch."""
    if not (branch := os.fsdecode(_git(folder, "rev-parse", "--abbrev-ref", "HEAD")).strip()):
        return []
    return ["HEAD", "@{upstream}", f"refs/remotes/origin/{branch}"]


def _git(folder: Path, *arguments: str) -> bytes:
    """Empty after any failure, since most folders are in no repository and a laptop need not have git."""
    # A git hook that runs us sets GIT_DIR, which would name its repository in place of the folder's.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["GIT_NO_LAZY_FETCH"] = "1"
    try:
        ran = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True)
    except OSError:
        return b""
    return b"" if ran.returncode else ran.stdout
