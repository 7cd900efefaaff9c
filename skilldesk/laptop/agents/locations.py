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


CLAUDE_CODE, CODEX = "claude-code", "codex"
# In this order a clash of names is settled.
AGENTS = {
    CLAUDE_CODE: Agent(".claude", "CLAUDE_CONFIG_DIR", "", ".claude", "settings.json", reads_subagents=True),
    CODEX: Agent(".codex", "CODEX_HOME", ".agents", ".agents", "hooks.json"),
    "cursor": Agent(".cursor"),
    "copilot": Agent(".copilot", project_folder=".github"),
    "gemini": Agent(".gemini", project_folder=".gemini"),
    "hermes": Agent(".hermes", synced=False),
}


def folders_of(name: str, *, project: bool = False) -> dict[Kind, Path]:
    """Where sync puts each kind of entry: for the user, or from a project's top."""
    synced = {name: agent for name, agent in AGENTS.items() if agent.synced}
    if not (agent := synced.get(name)):
        raise SkilldeskError(f"--agent must be one of {', '.join(synced)}.")
    root = Path(agent.project_folder or ".agents") if project else agent.root
    return {Kind.SKILL: root / "skills"} | ({Kind.AGENT: root / "agents"} if agent.reads_subagents else {})


def settings_file(name: str, project: bool) -> Path:
    """The file that holds the agent's hooks."""
    hooked = {name: agent for name, agent in AGENTS.items() if agent.hooks_file}
    if not (agent := hooked.get(name)):
        raise SkilldeskError(f"--agent must be {' or '.join(hooked)}.")
    return (Path.cwd() / agent.folder if project else agent.own) / agent.hooks_file
