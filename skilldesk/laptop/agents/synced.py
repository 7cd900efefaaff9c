"""What sync recorded in a folder, read without pydantic, for which the prompt hook cannot wait."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

STATE_FILE = ".skilldesk-sync.json"
PINS_FILE = "skilldesk-pins.json"


class Synced(NamedTuple):
    # What was chosen. With neither, it is everything.
    collections: Sequence[str] = ()
    chosen: Sequence[str] = ()
    # By name on disk, what the register says of each. It is empty for what only pins vouch for.
    routed: Mapping[str, dict[str, Any]] = {}
    # The key of the register that it came from.
    key: str = ""


def read_synced(folder: Path) -> Synced:
    try:
        # In a stranger's repository it may be a link to a device that never ends.
        if not (folder / STATE_FILE).is_file():
            return Synced()
        state = json.loads((folder / STATE_FILE).read_bytes())
        routed = {name: dict(state["entries"].get(name, {})) for name in state["installed"]}
        return Synced(tuple(state["collections"]), tuple(state["chosen"]), routed, str(state["key"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Synced()


def is_in_use(folder: Path, names: Iterable[str]) -> bool:
    """Whether a folder that was synced, and given these names, is still there. Its path may have a new purpose."""
    return any((folder / name).exists() for name in (STATE_FILE, *names))
