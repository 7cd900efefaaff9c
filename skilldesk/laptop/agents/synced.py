"""What sync recorded in a folder, read without pydantic, for which the prompt hook cannot wait."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skilldesk.skills.entry import ROUTED_FIELDS

STATE_FILE = ".skilldesk-sync.json"
PINS_FILE = "skilldesk-pins.json"


@dataclass(frozen=True)
class Synced:
    # What was chosen. With neither, it is everything.
    collections: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    # By name on disk, the fields by which the register routes each. They are empty for what only pins vouch for.
    routed: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The key of the register that it came from.
    key: str = ""


def read_synced(folder: Path) -> Synced:
    try:
        # In a stranger's repository it may be a link to a device that never ends.
        if not (folder / STATE_FILE).is_file():
            return Synced()
        state = json.loads((folder / STATE_FILE).read_bytes())
        routed = {}
        for name in state["installed"]:
            entry = state["entries"].get(name, {})
            routed[name] = {key: entry[key] for key in entry if key in ROUTED_FIELDS}
        return Synced(list(state["collections"]), list(state["chosen"]), routed, str(state["key"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Synced()


def is_in_use(folder: Path, names: Iterable[str]) -> bool:
    """Whether a folder that was synced, and given these names, is still there. Its path may have a new purpose."""
    return any((folder / name).exists() for name in (STATE_FILE, *names))
