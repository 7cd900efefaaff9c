"""Finding the skills and subagents that the agents on this machine have, without reading them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skilldesk.disk import expanded
from skilldesk.laptop.agents import claude_settings
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, CODEX, folders_in, roots_read_by
from skilldesk.laptop.agents.synced import read_synced
from skilldesk.skills.entry import SKILL_FILE, Kind


class Installed(NamedTuple):
    kind: Kind
    file: str
    # The name of its folder, or of a subagent's file.
    name: str
    agent: str
    # "NAME:" for a plugin's.
    prefix: str
    is_off: bool
    # What the register says of it, as sync recorded that. None if sync did not install it.
    routed: dict[str, Any] | None

    @property
    def place(self) -> Path:
        """A skill's folder, or a subagent's file."""
        return Path(self.file).parent if self.kind == Kind.SKILL else Path(self.file)


class _EntryFolder(NamedTuple):
    """A folder in which one agent looks for one kind of entry."""

    path: Path
    kind: Kind
    agent: str
    prefix: str = ""


def lineage(project: Path) -> list[Path]:
    """Return the folder, and those above it as far as its repository's top."""
    project = project.resolve()
    folders = []
    for folder in (project, *project.parents):
        folders.append(folder)
        if (folder / ".git").exists():
            return folders
    return [project]


def installed_folders(project: Path) -> list[Path]:
    """Return the folders of skills and of subagents."""
    return [folder.path for folder in _entry_folders(lineage(project), "")]


def find_installed(project: Path, agent: str = "") -> list[Installed]:
    """Return what one agent has, or all of them. They are in Claude Code's order of precedence, namesakes included."""
    projects = lineage(project)
    return _found_in(_entry_folders(projects, agent), projects, agent)


def find_in_plugin_copy(root: Path) -> list[Installed]:
    """Return what was synced for a Claude Code that gets the team's entries as a plugin."""
    folders = [_EntryFolder(path, kind, CLAUDE_CODE) for kind, path in folders_in(root, CLAUDE_CODE).items()]
    return _found_in(folders, [], CLAUDE_CODE)


def _found_in(folders: list[_EntryFolder], projects: list[Path], agent: str) -> list[Installed]:
    readers = {CLAUDE_CODE: claude_settings.switched_off, CODEX: _switched_off_in_codex}
    switched_off = {name: readers[name](projects) for name in readers.keys() & {folder.agent for folder in folders}}
    found = []
    for folder in folders:
        routed = read_synced(folder.path).routed
        if folder.kind == Kind.AGENT:
            for path in sorted(folder.path.rglob("*.md")):
                found.append(
                    Installed(
                        folder.kind, str(path), path.stem, folder.agent, folder.prefix, False, routed.get(path.name)
                    )
                )
            continue
        # Claude Code's switches do not reach a plugin's skills.
        off = set() if folder.prefix else switched_off.get(folder.agent, set())
        for name, file in _skills(folder.path, with_categories=agent != CLAUDE_CODE):
            is_off = bool(off) and (name in off or os.path.realpath(file) in off)
            found.append(Installed(folder.kind, file, name, folder.agent, folder.prefix, is_off, routed.get(name)))
    return found


def _entry_folders(projects: list[Path], only: str) -> list[_EntryFolder]:
    agents = {name: agent for name, agent in AGENTS.items() if only in ("", name)}
    roots = [(name, root) for name in agents for root in roots_read_by(name)]
    for top in projects:
        roots += [(name, top / agent.project_folder) for name, agent in agents.items() if agent.project_folder]
    folders = []
    for name, root in roots:
        folders += [_EntryFolder(root / "skills", Kind.SKILL, name), _EntryFolder(root / "agents", Kind.AGENT, name)]
    if CLAUDE_CODE in agents:
        for plugin in claude_settings.plugins(projects):
            prefix = f"{plugin.name}:"
            folders += [_EntryFolder(path, Kind.SKILL, CLAUDE_CODE, prefix) for path in plugin.skills]
            folders.append(_EntryFolder(plugin.agents, Kind.AGENT, CLAUDE_CODE, prefix))
    # A folder that several agents read counts for the first.
    distinct: dict[tuple[Path, str], _EntryFolder] = {}
    for folder in folders:
        distinct.setdefault((folder.path, folder.prefix), folder)
    return [folder for folder in distinct.values() if os.path.isdir(folder.path)]  # noqa: PTH112 (never raises)


def _skills(folder: Path, *, with_categories: bool) -> Iterator[tuple[str, str]]:
    """Yield each one's name and main file. A SKILL.md inside a skill is not a skill.

    Every agent but Claude Code also looks one level down, in folders that stand for categories.
    """
    file = _main_file(str(folder))
    if file and folder.name != "skills":
        yield folder.name, file
        return
    in_categories = []
    for child in _children(str(folder)):
        if file := _main_file(child.path):
            yield child.name, file
        elif with_categories:
            in_categories += _children(child.path)
    for child in in_categories:
        if file := _main_file(child.path):
            yield child.name, file


def _main_file(folder: str) -> str:
    return next((child.path for child in _children(folder) if child.name.lower() == SKILL_FILE.lower()), "")


def _children(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as children:
        return sorted(children, key=lambda child: child.name)
    return []


def _switched_off_in_codex(projects: list[Path]) -> set[str]:
    """Return skills' names and main files."""
    import tomllib

    enabled: dict[str, bool] = {}
    for folder in [AGENTS[CODEX].own, *(project / ".codex" for project in projects[::-1])]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            for rule in tomllib.loads((folder / "config.toml").read_text("utf-8-sig"))["skills"]["config"]:
                path = folder / expanded(rule.get("path", ""))
                key = rule.get("name") or os.path.realpath(path / SKILL_FILE if path.is_dir() else path)
                enabled[key] = rule.get("enabled", True)
    return {key for key, is_on in enabled.items() if not is_on}
