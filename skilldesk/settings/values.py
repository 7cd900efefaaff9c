"""The one parser of settings: the file's values, overridden by `SKILLDESK_SECTION_NAME` variables.

Nothing is checked here, because the prompt hook reads settings too and cannot wait for pydantic.
"""

import json
import os
from contextlib import suppress
from typing import Any

from skilldesk.home import Home

SECTIONS = (
    "app",
    "approval",
    "daily",
    "export",
    "fleet",
    "github",
    "judge",
    "limits",
    "queue",
    "retention",
    "router",
    "server",
    "signin",
    "suggestions",
    "trial",
    "typeahead",
)
_OUTSIDE_SECTIONS = ("database_url", "lock_seconds")
# A file or a variable may still name these, to no effect.
REMOVED = (("queue", "say_characters"), ("router", "request_bytes"), ("typeahead", "least_words"))


def read_values(home: Home) -> dict[str, Any]:
    """Raises ValueError or TypeError for a file that is not TOML, or that gives a section a plain value."""
    values = {}
    if home.settings.exists():
        import tomllib

        values = tomllib.loads(home.settings.read_text("utf-8-sig"))
    # Sorted, so that a variable for one setting overrides a variable for its whole section.
    for variable, text in sorted(os.environ.items()):
        prefix, _, name = variable.lower().partition("_")
        if prefix != "skilldesk" or not text:
            continue
        section, _, setting = name.partition("_")
        if name in _OUTSIDE_SECTIONS:
            values[name] = text
        elif section in SECTIONS:
            given = {setting: _list_table_or_text(text)} if setting else json.loads(text)
            values[section] = _merged(values.get(section, {}), given)
    return values


def _merged(section: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A variable adds to a table of the file, such as `judge.scanners`, and replaces any other value."""
    merged = section | given
    for name, value in given.items():
        if isinstance(value, dict) and isinstance(section.get(name), dict):
            merged[name] = section[name] | value
    return merged


def _list_table_or_text(text: str) -> object:
    if text.lstrip().startswith(("[", "{")) or text == "null":
        with suppress(ValueError):
            return json.loads(text)
    return text
