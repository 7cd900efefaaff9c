"""When versions of a technology reach their end of life."""

from datetime import date
from functools import cache
from pathlib import Path

from skilldesk.text.versions import version_fits


def end_of_life(technology: str, version: str) -> date | None:
    """Returns None where it is not known. "Vue 2" ends with the last of its lines."""
    lines = _release_lines().get(technology, {})
    ends = {line: end for line, end in lines.items() if version_fits([line], version)}
    # "Python 3" spans the newest line among others, and may yet get another.
    may_grow = len(ends) > 1 and next(iter(lines)) in ends
    if not ends or may_grow or not all(ends.values()):
        return None
    return date.fromisoformat(max(ends.values()))


@cache
def _release_lines() -> dict[str, dict[str, str]]:
    """Returns each technology's lines, newest first, with the day that each ends or ''."""
    text = (Path(__file__).with_name("data") / "ends_of_life.txt").read_text("utf-8")
    rows = (row.split(" | ") for row in text.splitlines() if not row.startswith("#"))
    return {name: dict(line.split("=") for line in lines.split()) for name, lines in rows}
