"""Where each coding agent keeps things."""

import os
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from skilldesk.errors import SkilldeskError
from skilldesk.skills.entry import Kind


class Delivery(StrEnum):
    """How a part of what `connect` sets up reaches Claude Code."""

    FILES = "files"
    # From a marketplace in the laptop's home folder.
    OWN_PLUGIN = "own plugin"
    # From the team's marketplace, which Claude Code fetches by itself.
    TEAMS_PLUGIN = "team's plugin"


class Agent(NamedTuple):
    # Its own folder in the user's home, and the variable that moves it.
    folder: str
    variable: str = ""
    # A variable that it takes for the user's home.
    home_variable: str = ""
    project_folder: str = ""
    hooks_file: str = ""
    reads_subagents: bool = False
    synced: bool = True

    @property
    def user_home(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home())

    @property
    def own(self) -> Path:
        return Path(os.environ.get(self.variable) or self.user_home / self.folder)


CLAUDE_CODE = "claude-code"
CODEX = "codex"
CURSOR = "cursor"
COPILOT = "copilot"
GEMINI = "gemini"
# Several agents read skills from this folder, in the user's home and in a project.
_SHARED = ".agents"
# In this order a clash of names is settled.
AGENTS = {
    CLAUDE_CODE: Agent(
        ".claude", "CLAUDE_CONFIG_DIR", project_folder=".claude", hooks_file="settings.json", reads_subagents=True
    ),
    CODEX: Agent(".codex", "CODEX_HOME", project_folder=_SHARED, hooks_file="hooks.json"),
    CURSOR: Agent(".cursor"),
    COPILOT: Agent(".copilot", "COPILOT_HOME", project_folder=".github"),
    GEMINI: Agent(".gemini", home_variable="GEMINI_CLI_HOME", project_folder=".gemini", hooks_file="settings.json"),
    "hermes": Agent(".hermes", synced=False),
}
SYNCED_AGENTS = [name for name, agent in AGENTS.items() if agent.synced]
# Those whose hooks can add a note to a prompt.
NOTED_AGENTS = (CLAUDE_CODE, CODEX)


def roots_read_by(name: str) -> list[Path]:
    """Return the user's folders whose `skills` the agent loads. The first is where sync puts them for it alone."""
    agent = AGENTS[name]
    shared = agent.user_home / _SHARED
    if name == CODEX:
        return [shared, agent.own]
    if name == CURSOR:
        return [agent.own, shared, agent.user_home / AGENTS[CLAUDE_CODE].folder]
    # Once COPILOT_HOME is set, Copilot looks nowhere else.
    if name == GEMINI or (name == COPILOT and not os.environ.get(agent.variable)):
        return [agent.own, shared]
    return [agent.own]


def root_for(name: str, filled: Collection[Path] = ()) -> Path:
    """An agent that reads a folder which is filled for another gets no copy, or it would see each skill twice."""
    _check_name(name)
    roots = roots_read_by(name)
    return next((root for root in roots if root in filled), roots[0])


def folders_of(name: str) -> dict[Kind, Path]:
    """Return where `sync --agent` puts each kind of entry."""
    return folders_in(root_for(name), name)


def folders_in(root: Path, name: str) -> dict[Kind, Path]:
    """Return where sync puts each kind of entry for the agent."""
    folders = {Kind.SKILL: root / "skills"}
    if AGENTS[name].reads_subagents:
        folders[Kind.AGENT] = root / "agents"
    return folders


def project_folders(name: str) -> dict[Kind, Path]:
    """Return them from a project's top."""
    _check_name(name)
    return folders_in(Path(AGENTS[name].project_folder or _SHARED), name)


def _check_name(name: str) -> None:
    if name not in SYNCED_AGENTS:
        raise SkilldeskError(f"--agent must be one of {', '.join(SYNCED_AGENTS)}.")


def settings_file(name: str, project: bool) -> Path:
    """Return the file that holds the agent's hooks."""
    if name not in NOTED_AGENTS:
        raise SkilldeskError(f"--agent must be {CLAUDE_CODE} or {CODEX}.")
    agent = AGENTS[name]
    return (Path.cwd() / agent.folder if project else agent.own) / agent.hooks_file
