"""Where each coding agent keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.skills.entry import Kind


@dataclass(frozen=True)
class Agent:
    # Its own folder in the user's home, and the variable that moves it.
    folder: str
    variable: str = ""
    # Where it reads skills that other agents read too, if it prefers that.
    shared_folder: str = ""
    project_folder: str = ""
    hooks_file: str = ""
    reads_subagents: bool = False
    synced: bool = True

    @property
    def own(self) -> Path:
        return Path(os.environ.get(self.variable) or Path.home() / self.folder)

    @property
    def root(self) -> Path:
        return Path.home() / self.shared_folder if self.shared_folder else self.own


CLAUDE_CODE = "claude-code"
CODEX = "codex"
# In this order a clash of names is settled.
AGENTS = {
    CLAUDE_CODE: Agent(".claude", "CLAUDE_CONFIG_DIR", "", ".claude", "settings.json", reads_subagents=True),
    CODEX: Agent(".codex", "CODEX_HOME", ".agents", ".agents", "hooks.json"),
    "cursor": Agent(".cursor"),
    "copilot": Agent(".copilot", project_folder=".github"),
    "gemini": Agent(".gemini", project_folder=".gemini"),
    "hermes": Agent(".hermes", synced=False),
}
SYNCED_AGENTS = [name for name, agent in AGENTS.items() if agent.synced]


def folders_of(name: str, *, project: bool = False) -> dict[Kind, Path]:
    """Return where sync puts each kind of entry: for the user, or from a project's top."""
    if name not in SYNCED_AGENTS:
        raise SkilldeskError(f"--agent must be one of {', '.join(SYNCED_AGENTS)}.")
    agent = AGENTS[name]
    root = Path(agent.project_folder or ".agents") if project else agent.root
    folders = {Kind.SKILL: root / "skills"}
    if agent.reads_subagents:
        folders[Kind.AGENT] = root / "agents"
    return folders


def settings_file(name: str, project: bool) -> Path:
    """Return the file that holds the agent's hooks."""
    if name not in (CLAUDE_CODE, CODEX):
        raise SkilldeskError(f"--agent must be {CLAUDE_CODE} or {CODEX}.")
    agent = AGENTS[name]
    return (Path.cwd() / agent.folder if project else agent.own) / agent.hooks_file
