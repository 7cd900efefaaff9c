"""Where each agent's copy of the entries goes, so that none of them sees an entry twice."""

from collections.abc import Mapping
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.locations import CLAUDE_CODE, CODEX, Delivery, folders_in, root_for
from skilldesk.laptop.state.connection import Connection
from skilldesk.laptop.state.folder_state import read_state


def choose_roots(home: Home, connection: Connection) -> dict[str, Path]:
    roots = {}
    # Those that were synced by hand from the same source can be shared too.
    shareable = map(root_for, (CLAUDE_CODE, CODEX))
    filled = {root for root in shareable if read_state(root / "skills").source == connection.source}
    if connection.claude.skills != Delivery.FILES:
        roots[CLAUDE_CODE] = home.plugin_copy
        filled.discard(root_for(CLAUDE_CODE))
    # Claude Code and Codex come first, since the others can share their folders.
    for agent in sorted(connection.agents, key=lambda agent: agent not in (CLAUDE_CODE, CODEX)):
        roots.setdefault(agent, root_for(agent, filled))
        filled.add(roots[agent])
    return roots


def folders_to_leave(connection: Connection, earlier: Mapping[str, Path]) -> dict[Path, Path]:
    """Map each that an agent would see as well, or that no agent reads any more, to the one that takes its place."""
    leaving = {}
    for agent in connection.agents:
        for root in dict.fromkeys([root_for(agent), earlier.get(agent)]):
            if not root or root in connection.roots.values():
                continue
            for folder in folders_in(root, agent).values():
                source = read_state(folder).source
                if source and (root == earlier.get(agent) or source == connection.source):
                    leaving[folder] = connection.roots[agent] / folder.name
    return leaving
