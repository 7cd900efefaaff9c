"""Finding the skills and subagents that the agents on this machine have, without reading them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skilldesk.disk import expanded
from skilldesk.laptop.agents import claude_settings
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX
from skilldesk.laptop.agents.synced import read_synced
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import SKILL_FILE


@dataclass(frozen=True)
class Installed:
    kind: Kind
    file: str
    # Of its folder, or of a subagent's file.
    name: str
    agent: str
    # "NAME:" for a plugin's.
    prefix: str
    is_off: bool
    # None unless sync put it there.
    routed: dict[str, Any] | None

    @property
    def place(self) -> Path:
        """A skill's folder, or a subagent's file."""
        return Path(self.file).parent if self.kind == Kind.SKILL else Path(self.file)


@dataclass(frozen=True)
class _Shelf:
    folder: Path
    kind: Kind
    agent: str
    prefix: str = ""


def lineage(project: Path) -> list[Path]:
    """The folder, and those above it as far as its repository's top."""
    folders = [project := project.resolve(), *project.parents]
    return folders[: 1 + next((depth for depth, folder in enumerate(folders) if (folder / ".git").exists()), 0)]


def installed_folders(project: Path) -> list[Path]:
    """Folders of skills and of subagents."""
    return [shelf.folder for shelf in _shelves(lineage(project), "")]


def find_installed(project: Path, agent: str = "") -> list[Installed]:
    """What one agent has, or all of them. On a clash of names the earlier wins, as in Claude Code."""
    projects, found = lineage(project), []
    shelves = _shelves(projects, agent)
    owners = {shelf.agent for shelf in shelves}
    off = {
        CLAUDE_CODE: claude_settings.switched_off(projects) if CLAUDE_CODE in owners else set(),
        CODEX: _switched_off_in_codex(projects) if CODEX in owners else set(),
    }
    for shelf in shelves:
        synced, is_skill = read_synced(shelf.folder).routed, shelf.kind == Kind.SKILL
        # Claude Code's switches do not reach a plugin's skills.
        switches = off.get(shelf.agent, set()) if is_skill and not shelf.prefix else set()
        for name, file in _skills(shelf.folder, agent != CLAUDE_CODE) if is_skill else _subagents(shelf.folder):
            is_off = bool(switches) and (name in switches or os.path.realpath(file) in switches)
            routed = synced.get(name if is_skill else f"{name}.md")
            found.append(Installed(shelf.kind, file, name, shelf.agent, shelf.prefix, is_off, routed))
    return found


def _shelves(projects: list[Path], only: str) -> list[_Shelf]:
    agents = {name: agent for name, agent in AGENTS.items() if only in ("", name)}
    roots = [(name, root) for name, agent in agents.items() for root in (agent.root, agent.own)]
    roots += [(name, top / a.project_folder) for top in projects for name, a in agents.items() if a.project_folder]
    kinds = {"skills": Kind.SKILL, "agents": Kind.AGENT}
    shelves = [_Shelf(root / folder, kind, name) for name, root in roots for folder, kind in kinds.items()]
    for plugin in claude_settings.plugins(projects) if CLAUDE_CODE in agents else ():
        shelves += [_Shelf(folder, Kind.SKILL, CLAUDE_CODE, f"{plugin.name}:") for folder in plugin.skills]
        shelves.append(_Shelf(plugin.agents, Kind.AGENT, CLAUDE_CODE, f"{plugin.name}:"))
    return [shelf for shelf in dict.fromkeys(shelves) if os.path.isdir(shelf.folder)]  # noqa: PTH112 (never raises)


def _subagents(folder: Path) -> Iterator[tuple[str, str]]:
    return ((path.stem, str(path)) for path in sorted(folder.rglob("*.md")))


def _skills(folder: Path, with_categories: bool) -> Iterator[tuple[str, str]]:
    """One level of category folders is allowed, but not by Claude Code. A SKILL.md inside a skill is not a skill."""
    own, pending = _main_file(str(folder)), []
    if own and folder.name != "skills":
        yield folder.name, own
        return
    for child in _children(str(folder)):
        if file := _main_file(child.path):
            yield child.name, file
        elif with_categories:
            pending += _children(child.path)
    yield from ((child.name, file) for child in pending if (file := _main_file(child.path)))


def _main_file(folder: str) -> str:
    return next((child.path for child in _children(folder) if child.name.lower() == SKILL_FILE.lower()), "")


def _children(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as children:
        return sorted(children, key=lambda child: child.name)
    return []


def _switched_off_in_codex(projects: list[Path]) -> set[str]:
    """Skills' names and main files."""
    import tomllib

    enabled: dict[str, bool] = {}
    for folder in [AGENTS[CODEX].own, *(project / ".codex" for project in projects[::-1])]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            for rule in tomllib.loads((folder / "config.toml").read_text("utf-8-sig"))["skills"]["config"]:
                path = folder / expanded(rule.get("path", ""))
                key = rule.get("name") or os.path.realpath(path / SKILL_FILE if path.is_dir() else path)
                enabled[key] = rule.get("enabled", True)
    return {key for key, is_on in enabled.items() if not is_on}
