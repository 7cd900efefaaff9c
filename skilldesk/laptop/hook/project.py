"""What a request is routed in the light of: the project's stack, and this laptop's choice of collections."""

from pathlib import Path

from skilldesk.laptop.agents.installed import lineage
from skilldesk.laptop.agents.locations import AGENTS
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


def synced_selection(asking_agent: str) -> Synced:
    """Returns what the agent's folder was synced with. If it is not known who asks, the first synced folder counts."""
    for name, agent in AGENTS.items():
        if asking_agent in ("", name):
            synced = read_synced(agent.root / "skills")
            if synced != Synced():
                return synced
    return Synced()
