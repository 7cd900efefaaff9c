"""git's three-way merge of one text, and its way of telling which files were moved. Neither needs a repository."""

import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from skilldesk.disk import NO_WINDOW
from skilldesk.errors import SkilldeskError
from skilldesk.git.environment import environment_for
from skilldesk.git.remote import require_git

_SECONDS = 60
# Up to this, the exit code counts differences.
_MOST_DIFFERENCES = 127


class Hunk(NamedTuple):
    """Lines that both sides changed."""

    ours: bytes
    base: bytes
    theirs: bytes


@lru_cache(64)
def merge_text(ours: bytes, base: bytes, theirs: bytes) -> tuple[bytes | Hunk, ...]:
    """Returns the merged text in pieces. Each text must end with a line feed, and hold no NUL."""
    # A skill may quote conflict markers, so git's are made longer than any that the texts hold.
    runs = re.findall(rb"^[<|=>]+", ours + base + theirs, re.MULTILINE)
    size = max([7, *map(len, runs)]) + 1
    files = {"ours": ours, "base": base, "theirs": theirs}
    merged = _git(files, "merge-file", "--stdout", "--diff3", f"--marker-size={size}", *files)
    parts = re.split(rb"^[<|=>]{%d}.*\n" % size, merged, flags=re.MULTILINE)
    pieces: list[bytes | Hunk] = [parts[0]]
    for start in range(1, len(parts), 4):
        pieces += [Hunk(*parts[start : start + 3]), parts[start + 3]]
    return tuple(pieces)


def moves(gone: Sequence[bytes], new: Sequence[bytes]) -> dict[int, int]:
    """Maps the position of each file that is gone to that of the new file which it became, if it became one."""
    files = {f"gone/g{number}": data for number, data in enumerate(gone)}
    files |= {f"new/n{number}": data for number, data in enumerate(new)}
    listed = _git(files, "diff", "--no-index", "--find-renames", "--name-status", "gone", "new")
    return {int(old): int(now) for old, now in re.findall(rb"gone/g(\d+)\tnew/n(\d+)", listed)}


def _git(files: Mapping[str, bytes], *arguments: str) -> bytes:
    require_git()
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in files.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(data)
        environment = environment_for("", {}, with_login=False)
        environment["GIT_CEILING_DIRECTORIES"] = str(Path(scratch).parent)
        try:
            ran = subprocess.run(
                ["git", *arguments],
                cwd=scratch,
                env=environment,
                capture_output=True,
                timeout=_SECONDS,
                creationflags=NO_WINDOW,
            )
        except subprocess.TimeoutExpired:
            raise SkilldeskError(f"git took longer than {_SECONDS} seconds to merge the team's change.") from None
    if not 0 <= ran.returncode <= _MOST_DIFFERENCES:
        raise SkilldeskError(f"git could not merge the team's change: {ran.stderr.decode(errors='replace').strip()}")
    return ran.stdout
