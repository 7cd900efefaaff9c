"""What is committed in a repository on this disk."""

import os
import subprocess
from pathlib import Path

from skilldesk.skills.files import File

# A stranger's repository may hold a bare one, with a configuration of its own.
_SAFE = ("-c", "safe.bareRepository=explicit", "-c", "protocol.allow=never")
_SECONDS = 60


def committed_files(folder: Path, path: str) -> list[File]:
    """Returns the files in HEAD at or under the path, which starts at the folder."""
    files = []
    for line in _git(folder, "ls-tree", "-r", "-z", "HEAD", "--", path).split(b"\0")[:-1]:
        about, _, name = os.fsdecode(line).partition("\t")
        mode, kind, blob = about.split()
        if kind == "blob":
            files.append(File(name, _git(folder, "cat-file", "blob", blob), mode == "100755"))
    return files


def committed_names(folder: Path) -> list[str]:
    """Returns the names that the folder holds in HEAD."""
    return os.fsdecode(_git(folder, "ls-tree", "-z", "--name-only", "HEAD")).split("\0")[:-1]


def shared_versions(folder: Path, path: str) -> set[bytes]:
    """Returns the file as others may read it: in the last commit, and as its branch was last pushed or fetched."""
    branch = os.fsdecode(_git(folder, "rev-parse", "--abbrev-ref", "HEAD")).strip()
    if not branch:
        return set()
    revisions = ("HEAD", "@{upstream}", f"refs/remotes/origin/{branch}")
    return {_git(folder, "cat-file", "blob", f"{revision}:./{path}") for revision in revisions} - {b""}


def _git(folder: Path, *arguments: str) -> bytes:
    """Returns nothing after any failure, since most folders are in no repository and a laptop need not have git."""
    # A git hook that runs us sets GIT_DIR, which would name its repository in place of the folder's.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["GIT_NO_LAZY_FETCH"] = "1"
    try:
        ran = subprocess.run(
            ["git", *_SAFE, *arguments], cwd=folder, env=environment, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return b""
    return b"" if ran.returncode else ran.stdout
