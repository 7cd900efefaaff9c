"""What a request is routed in the light of: the project's stack, and this laptop's choice of collections."""

import os
import time
from functools import lru_cache
from pathlib import Path

from skilldesk.laptop.agents.installed import lineage
from skilldesk.laptop.agents.locations import SYNCED_AGENTS, root_for
from skilldesk.laptop.agents.synced import Synced, read_synced

# A prompt is waiting, so only the shallowest files are read. They say nearly all.
_MOST_FILES = 2000
_MOST_MANIFESTS = 24


def stack_of(project: str) -> list[str]:
    """A folder with no manifest of its own takes its repository's. A home folder is no project."""
    from skilldesk.stack.project import read_folder

    folders = lineage(Path(project))
    top = folders[-1]
    for folder in dict.fromkeys([folders[0], top]):
        if Path.home().resolve().is_relative_to(folder):
            continue
        uses = read_folder(folder, _MOST_FILES, _MOST_MANIFESTS).uses
        if folder == top or any(use.version for use in uses):
            return [f"{use.technology} {use.version}".strip() for use in uses]
    return []


def recent_stack_of(project: str) -> list[str]:
    """For a router that stays up. A change at the project's top is seen at once, and any other within a minute."""
    try:
        with os.scandir(project) as children:
            changed_at = tuple(child.stat(follow_symlinks=False).st_mtime_ns for child in children)
    except OSError:
        return stack_of(project)
    return _kept_stack(project, changed_at, int(time.monotonic()) // 60)


@lru_cache(16)
def _kept_stack(project: str, changed_at: tuple[int, ...], minute: int) -> list[str]:
    return stack_of(project)


def synced_selection(asking_agent: str) -> Synced:
    """Returns what the agent's folder was synced with. If it is not known who asks, the first synced folder counts."""
    for name in SYNCED_AGENTS:
        if asking_agent in ("", name):
            synced = read_synced(root_for(name) / "skills")
            if synced != Synced():
                return synced
    return Synced()
