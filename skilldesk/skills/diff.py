"""What differs between two revisions, as text."""

import difflib
import re
from collections.abc import Sequence

from skilldesk.skills.files import File
from skilldesk.text.secrets import masked

# difflib is quadratic at worst; past this many changed lines, a file is shown as replaced.
_MOST_COMPARED_LINES = 4000
_CONTEXT = 2
_HUNK_START = re.compile(r"(?<=[-+])\d+")


def difference(before: Sequence[File], after: Sequence[File]) -> str:
    old, new = ({file.path: file for file in files} for files in (before, after))
    lines = []
    for path in sorted(old.keys() | new.keys()):
        first, second = old.get(path, File(path, b"")), new.get(path, File(path, b""))
        if old.get(path) == new.get(path):
            continue
        lines.append(f"=== {path} ({'added' if path not in old else 'removed' if path not in new else 'changed'})")
        if path in new and first.executable != second.executable:
            lines.append("+ now executable" if second.executable else "- no longer executable")
        if first.is_binary or second.is_binary:
            lines.append(f"binary: {len(first.data):,} bytes before, {len(second.data):,} after")
        elif first.data != second.data:
            changed = _changed_lines(_masked_lines(first), _masked_lines(second))
            lines += changed or ["only line ends, encoding or a masked secret differ"]
    return "\n".join(lines)


def _masked_lines(file: File) -> list[str]:
    """Masked before they are compared: a few lines of a private key, with signs in front, are not recognised."""
    return masked(file.text).replace("\r\n", "\n").removesuffix("\n").split("\n") if file.data else []


def _changed_lines(old: list[str], new: list[str]) -> list[str]:
    shortest = min(len(old), len(new))
    start = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    end = next((at for at in range(shortest - start) if old[-1 - at] != new[-1 - at]), shortest - start)
    removed, added = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(removed), len(added)) > _MOST_COMPARED_LINES:
        return [f"@@ from line {start + 1} @@", *(f"-{line}" for line in removed), *(f"+{line}" for line in added)]
    start, end = max(0, start - _CONTEXT), max(0, end - _CONTEXT)
    diff = difflib.unified_diff(old[start : len(old) - end], new[start : len(new) - end], lineterm="", n=_CONTEXT)
    return [
        _HUNK_START.sub(lambda number: str(int(number[0]) + start), line) if line.startswith("@@") else line
        for line in list(diff)[2:]
    ]
