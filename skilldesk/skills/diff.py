"""What differs between two revisions, as text."""

import difflib
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from skilldesk.skills.files import File
from skilldesk.text.secrets import masked

# difflib is quadratic at worst; past this many changed lines, a file is shown as replaced.
_MOST_COMPARED_LINES = 4000
_CONTEXT_LINES = 2
_HUNK_START = re.compile(r"(?<=[-+])\d+")


def difference(before: Sequence[File], after: Sequence[File]) -> str:
    old = {file.path: file for file in before}
    new = {file.path: file for file in after}
    lines = []
    for path in sorted(old.keys() | new.keys()):
        if path not in old:
            lines += [f"=== {path} (added)", *_changes(File(path, b""), new[path])]
        elif path not in new:
            lines += [f"=== {path} (removed)", *_changes(old[path], replace(old[path], data=b""))]
        elif old[path] != new[path]:
            lines += [f"=== {path} (changed)", *_changes(old[path], new[path])]
    return "\n".join(lines)


def _changes(old: File, new: File) -> Iterator[str]:
    if old.executable != new.executable:
        yield "+ now executable" if new.executable else "- no longer executable"
    if old.is_binary or new.is_binary:
        yield f"binary: {len(old.data):,} bytes before, {len(new.data):,} after"
    elif old.data != new.data:
        changed = _changed_lines(_masked_lines(old), _masked_lines(new))
        yield from changed or ["only line ends, encoding or a masked secret differ"]


def _masked_lines(file: File) -> list[str]:
    """They are masked before they are compared: a few lines of a private key, with signs in front, are not known."""
    return masked(file.text).replace("\r\n", "\n").removesuffix("\n").split("\n") if file.data else []


def _changed_lines(old: list[str], new: list[str]) -> list[str]:
    """Only what lies between the common start and the common end is compared."""
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    removed = old[start : len(old) - end]
    added = new[start : len(new) - end]
    if max(len(removed), len(added)) > _MOST_COMPARED_LINES:
        return [f"@@ from line {start + 1} @@", *(f"-{line}" for line in removed), *(f"+{line}" for line in added)]
    start = max(0, start - _CONTEXT_LINES)
    end = max(0, end - _CONTEXT_LINES)
    diff = difflib.unified_diff(old[start : len(old) - end], new[start : len(new) - end], lineterm="", n=_CONTEXT_LINES)
    return [_renumbered(line, start) for line in list(diff)[2:]]


def _common_start(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(bool, map(operator.eq, old, new))))


def _renumbered(line: str, lines_above: int) -> str:
    if not line.startswith("@@"):
        return line
    return _HUNK_START.sub(lambda number: str(int(number[0]) + lines_above), line)
