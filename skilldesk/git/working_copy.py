"""What is committed in a repository on this disk."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

from skilldesk.disk import NO_WINDOW
from skilldesk.skills.files import File

# A stranger's repository may hold a bare one, with a configuration of its own.
_SAFE = ("-c", "safe.bareRepository=explicit", "-c", "protocol.allow=never", "-c", "core.fsmonitor=false")
_SECONDS = 60


def committed_files(folder: Path, path: str) -> list[File]:
    """Returns the files in HEAD at or under the path, which starts at the folder."""
    files = []
    for line in git_output(folder, "ls-tree", "-r", "-z", "HEAD", "--", path).split(b"\0")[:-1]:
        about, _, name = os.fsdecode(line).partition("\t")
        mode, kind, blob = about.split()
        if kind == "blob":
            files.append(File(name, git_output(folder, "cat-file", "blob", blob), mode == "100755"))
    return files


def committed_names(folder: Path) -> list[str]:
    """Returns the names that the folder holds in HEAD."""
    return os.fsdecode(git_output(folder, "ls-tree", "-z", "--name-only", "HEAD")).split("\0")[:-1]


def shared_versions(folder: Path, path: str) -> set[bytes]:
    """Returns the file as others may read it: in the last commit, and as its branch was last pushed or fetched."""
    branch = os.fsdecode(git_output(folder, "rev-parse", "--abbrev-ref", "HEAD")).strip()
    if not branch:
        return set()
    revisions = ("HEAD", "@{upstream}", f"refs/remotes/origin/{branch}")
    return {git_output(folder, "cat-file", "blob", f"{revision}:./{path}") for revision in revisions} - {b""}


def ignoring_rules(folder: Path, paths: Collection[str]) -> dict[str, str]:
    """Returns the rule that keeps each of these paths out of a commit, for those that have one."""
    given = os.fsencode("".join(f"{path}\0" for path in paths))
    fields = os.fsdecode(git_output(folder, "check-ignore", "--verbose", "--stdin", "-z", given=given)).split("\0")
    rules = {}
    for start in range(0, len(fields) - 1, 4):
        file, line, pattern, path = fields[start : start + 4]
        if not pattern.startswith("!"):
            rules[path] = f"`{pattern}` in {file}, line {line}"
    return rules


def tracked_files(folder: Path, name: str) -> set[str]:
    """Returns the paths at or under the name that git has in its index."""
    return set(os.fsdecode(git_output(folder, "ls-files", "-z", "--", name)).split("\0")[:-1])


def origin_url(folder: Path) -> str:
    """Returns where the repository whose top is this folder pushes to, or ''."""
    is_top = (folder / ".git").exists()
    return os.fsdecode(git_output(folder, "remote", "get-url", "origin")).strip() if is_top else ""


def git_output(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """Returns nothing after any failure, since most folders are in no repository and a laptop need not have git."""
    # A git hook that runs us sets GIT_DIR, which would name its repository in place of the folder's.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["GIT_NO_LAZY_FETCH"] = "1"
    try:
        ran = subprocess.run(
            ["git", *_SAFE, *arguments],
            cwd=folder,
            env=environment,
            input=given,
            capture_output=True,
            timeout=_SECONDS,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.TimeoutExpired):
        return b""
    return b"" if ran.returncode else ran.stdout
