"""What a request is routed in the light of: the project's stack, and this laptop's choice of collections."""

from pathlib import Path

from skilldesk.laptop.agents.installed import lineage
from skilldesk.laptop.agents.locations import AGENTS
from skilldesk.laptop.agents.synced import Synced, read_synced
from skilldesk.laptop.hook.request import Workplace

# The shallowest, which say nearly all, since a prompt is waiting.
_MOST_FILES, _MOST_MANIFESTS = 2000, 24


def stack_of(project: str) -> list[str]:
    from skilldesk.stack.project import read_folder

    # A folder with no manifest of its own takes its repository's; a home folder is no project.
    for folder in dict.fromkeys([(folders := lineage(Path(project)))[0], folders[-1]]):
        if not Path.home().resolve().is_relative_to(folder):
            uses = read_folder(folder, _MOST_FILES, _MOST_MANIFESTS).uses
            if any(use.version for use in uses) or folder == folders[-1]:
                return [f"{use.technology} {use.version}".strip() for use in uses]
    return []


def selection(place: Workplace) -> Synced:
    """What the asking agent's folder was synced with."""
    folders = (agent.root / "skills" for name, agent in AGENTS.items() if place.agent in ("", name))
    return next((synced for synced in map(read_synced, folders) if synced != Synced()), Synced())
