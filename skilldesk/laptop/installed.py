"""Routing over the skills and subagents that are on this disk now."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents import AGENTS
from skilldesk.laptop.note import note
from skilldesk.router.build import EmbeddingCache, build_index, recipe
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index import Index
from skilldesk.router.model import Vectors
from skilldesk.router.route import Router
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.skills.limits import Limits
from skilldesk.skills.text import one_line

_EMBEDDING_SECONDS = 0.7
_KEPT_INDEXES = 8


def installed_folders(project: Path) -> list[Path]:
    """Folders of skills and of subagents. On a clash of names the earlier wins, as in Claude Code."""
    project = project.resolve()
    lineage = [project, *project.parents]
    top = next((depth for depth, folder in enumerate(lineage) if (folder / ".git").exists()), 0)
    roots = [root for agent in AGENTS.values() for root in (agent.root, agent.own)]
    names = [agent.project_folder for agent in AGENTS.values() if agent.project_folder]
    roots += [folder / name for folder in lineage[: top + 1] for name in names]
    roots += _plugin_folders(project)
    folders = (root / kind for root in roots for kind in ("skills", "agents"))
    return list(dict.fromkeys(folder for folder in folders if folder.is_dir()))


def _plugin_folders(project: Path) -> dict[Path, str]:
    """Each with its plugin's name."""
    claude, folders = AGENTS["claude-code"].own, {}
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        settings = claude / "settings.json"
        enabled = json.loads(settings.read_bytes()).get("enabledPlugins", {}) if settings.exists() else {}
        plugins = json.loads((claude / "plugins" / "installed_plugins.json").read_bytes())["plugins"]
        for name, installs in plugins.items():
            for install in installs if enabled.get(name, True) else ():
                if project.resolve().is_relative_to(Path(install.get("projectPath") or "/").resolve()):
                    folders[Path(install["installPath"])] = name.partition("@")[0]
    return folders


def _main_files(project: Path) -> Iterator[tuple[Kind, Path]]:
    for folder in installed_folders(project):
        if folder.name == "agents":
            yield from ((Kind.AGENT, path) for path in sorted(folder.rglob("*.md")))
            continue
        for child in sorted(folder.iterdir()):
            # One level of category folders is allowed; a SKILL.md inside a skill is not another skill.
            own = list(child.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))
            yield from ((Kind.SKILL, path) for path in own or sorted(child.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")))


def _entries(files: list[tuple[Kind, Path]], plugins: dict[Path, str]) -> list[tuple[IndexEntry, str]]:
    found: dict[str, tuple[IndexEntry, str]] = {}
    for kind, path in files:
        with suppress(OSError, SkilldeskError):
            document = frontmatter.parse(path.read_bytes(), Limits())
            name = one_line(document.name or (path.stem if kind == Kind.AGENT else path.parent.name))
            if name in found and (plugin := next(filter(None, map(plugins.get, path.parents)), "")):
                name = one_line(f"{plugin}:{name}")
            entry = IndexEntry(name, document.description, kind, user_only=document.user_only, path=str(path))
            found.setdefault(name, (entry, document.body))
    return list(found.values())


def installed_router(home: Home, options: RouterSettings, project: Path) -> Router:
    """Indexes are cached by what is on disk. Embedding is spread over prompts, with keywords until it is done."""
    files = [
        item for item in _main_files(project) if item[1].is_file() and item[1].stat().st_size <= Limits.skill_md_bytes
    ]
    state = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for _, path in files]
    cache = home.installed_indexes
    kept = cache / sha256(json.dumps([state, recipe(options, with_model=True)]).encode())[:24]
    if kept.is_dir():
        try:
            return Router.over(Index(kept), options)
        except (OSError, ValueError, KeyError, TypeError, EOFError):
            shutil.rmtree(kept, ignore_errors=True)
    embeddings = EmbeddingCache(cache / "embeddings.db", options)
    embed, deadline = embeddings.embed, time.monotonic() + _EMBEDDING_SECONDS

    def embed_in_time(text: str) -> Vectors:
        if not embed or (embeddings.embedded and time.monotonic() > deadline):
            raise TimeoutError
        return embed(text)

    entries = _entries(files, _plugin_folders(project))
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        try:
            build_index(Path(scratch, "whole"), entries, options, embed_in_time)
        except TimeoutError:
            build_index(Path(scratch, "keywords"), entries, options, None)
            return Router.over(Index(Path(scratch, "keywords")), options)
        finally:
            embeddings.save()
        with suppress(OSError):  # Another prompt built the same index first.
            Path(scratch, "whole").rename(kept)
    for old in sorted(filter(Path.is_dir, cache.iterdir()), key=lambda path: -path.stat().st_mtime)[_KEPT_INDEXES:]:
        shutil.rmtree(old, ignore_errors=True)
    return Router.over(Index(kept), options)


def notes_from_installed(home: Home, options: RouterSettings, project: Path, prompt: str) -> Iterator[str]:
    """The local router's note, and then the decider's if there is one."""
    router = installed_router(home, options, project)
    entries = {entry.name: entry for entry in router.entries()}
    for decider in dict.fromkeys(("local", options.decider)):
        result = replace(router, options=replace(options, decider=decider)).route(prompt)
        yield note(prompt, result, entries, lambda entry: entry.path)
