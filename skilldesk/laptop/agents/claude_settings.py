"""What Claude Code's own settings switch off and bring in."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE

_MISSHAPEN = (KeyError, TypeError, AttributeError, ValueError)


@dataclass(frozen=True)
class Plugin:
    name: str
    # Each is a skill's folder, or a folder of them.
    skills: list[Path]
    agents: Path


def switched_off(projects: list[Path]) -> set[str]:
    """Return the skills that the model may not start. `projects` are the working folder and those above it."""
    overrides = _setting("skillOverrides", projects)
    return {name for name, state in overrides.items() if state in ("off", "user-invocable-only")}


def has_hooks_off() -> bool:
    return bool(_read(AGENTS[CLAUDE_CODE].own / "settings.json").get("disableAllHooks"))


def is_enabled(plugin: str) -> bool:
    return bool(_setting("enabledPlugins", []).get(plugin, True))


def plugins(projects: list[Path]) -> Iterator[Plugin]:
    folder = AGENTS[CLAUDE_CODE].own / "plugins"
    enabled = _setting("enabledPlugins", projects)
    marketplaces = _read(folder / "known_marketplaces.json")
    with suppress(*_MISSHAPEN):
        for key, installs in _read(folder / "installed_plugins.json")["plugins"].items():
            if not enabled.get(key, True):
                continue
            name, _, marketplace = key.partition("@")
            for install in installs:
                only_in = install.get("projectPath")
                if not only_in or projects[0].is_relative_to(Path(only_in).resolve()):
                    yield _plugin(name, Path(install["installPath"]), marketplaces.get(marketplace, {}))


def _plugin(name: str, root: Path, marketplace: dict[str, Any]) -> Plugin:
    listing: dict[str, Any] = {}
    with suppress(*_MISSHAPEN, StopIteration):
        place = Path(marketplace["installLocation"])
        listings = _read(place / ".claude-plugin/marketplace.json")["plugins"]
        listing = next(row for row in listings if row["name"] == name)
        # Claude Code keeps a copy of such a plugin too, but loads the marketplace's own files.
        if marketplace["source"]["source"] == "directory":
            root = place / listing["source"]
    # Plugins that share one folder each list their own skills.
    places = _paths(listing) or ["skills", *_paths(_read(root / ".claude-plugin/plugin.json"))]
    return Plugin(name, [root / place for place in places], root / "agents")


def _paths(manifest: dict[str, Any]) -> list[str]:
    declared = manifest.get("skills", [])
    return [declared] if isinstance(declared, str) else list(declared)


def _setting(key: str, projects: list[Path]) -> dict[str, Any]:
    files = [AGENTS[CLAUDE_CODE].own / "settings.json"]
    for folder in reversed(projects):
        files += [folder / ".claude/settings.json", folder / ".claude/settings.local.json"]
    merged: dict[str, Any] = {}
    for file in files:
        layer = _read(file).get(key)
        if isinstance(layer, dict):
            merged |= layer
    return merged


def _read(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        values = json.loads(file.read_bytes()) if file.is_file() else {}
        if isinstance(values, dict):
            return values
    return {}
