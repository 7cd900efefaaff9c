"""When versions of a technology reach their end of life."""

from datetime import date
from functools import cache
from pathlib import Path

from skilldesk.stack.mentions import version_fits


def end_of_life(technology: str, version: str) -> date | None:
    """None where it is not known. "Vue 2" ends with its last line, and "Python 3" may yet get another."""
    lines = _release_lines().get(technology, {})
    own = [line for line in lines if version_fits((line,), version)]
    if not own or not all(lines[line] for line in own) or (own[1:] and own[0] == next(iter(lines))):
        return None
    return max(date.fromisoformat(lines[line]) for line in own)


@cache
def _release_lines() -> dict[str, dict[str, str]]:
    text = (Path(__file__).with_name("data") / "ends_of_life.txt").read_text("utf-8")
    rows = (row.split(" | ") for row in text.splitlines() if not row.startswith("#"))
    return {name: dict(line.split("=") for line in lines.split()) for name, lines in rows}
