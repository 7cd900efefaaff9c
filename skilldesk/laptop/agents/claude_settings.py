"""What Claude Code's own settings switch off and bring in."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skilldesk.laptop.agents.claude_policy import managed_settings, read_json
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE

_MISSHAPEN = (KeyError, TypeError, AttributeError, ValueError)


class Plugin(NamedTuple):
    name: str
    # Each is a skill's folder, or a folder of them.
    skills: list[Path]
    agents: Path


def switched_off(projects: list[Path]) -> set[str]:
    """Return the skills that the model may not start. `projects` are the working folder and those above it."""
    overrides = _setting("skillOverrides", projects)
    return {name for name, state in overrides.items() if state in ("off", "user-invocable-only")}


def has_hooks_off() -> bool:
    return bool(read_json(AGENTS[CLAUDE_CODE].own / "settings.json").get("disableAllHooks"))


def is_enabled(plugin: str) -> bool:
    return bool(_setting("enabledPlugins", []).get(plugin, True))


def plugins_from(marketplace: str) -> list[str]:
    """Return those that a policy or the user has switched on."""
    switches = _setting("enabledPlugins", []).items()
    return sorted(key.partition("@")[0] for key, is_on in switches if is_on and key.endswith(f"@{marketplace}"))


def plugins(projects: list[Path]) -> Iterator[Plugin]:
    folder = AGENTS[CLAUDE_CODE].own / "plugins"
    enabled = _setting("enabledPlugins", projects)
    # One that the settings declare is not among the known ones until Claude Code has started.
    marketplaces = _setting("extraKnownMarketplaces", []) | read_json(folder / "known_marketplaces.json")
    with suppress(*_MISSHAPEN):
        installed = read_json(folder / "installed_plugins.json").get("plugins", {})
        for key in dict.fromkeys([*installed, *enabled]):
            name, _, marketplace = key.partition("@")
            # A plugin that lies within its marketplace may be loaded without being installed.
            installs = installed.get(key, [{}]) if enabled.get(key, True) else []
            for install in installs:
                only_in = install.get("projectPath")
                is_here = not only_in or projects[0].is_relative_to(Path(only_in).resolve())
                if is_here and (plugin := _plugin(name, install.get("installPath"), marketplaces.get(marketplace, {}))):
                    yield plugin


def _plugin(name: str, installed_at: str | None, marketplace: dict[str, Any]) -> Plugin | None:
    root = Path(installed_at) if installed_at else None
    listing: dict[str, Any] = {}
    with suppress(*_MISSHAPEN, StopIteration):
        place = Path(marketplace.get("installLocation") or marketplace["source"]["path"])
        listings = read_json(place / ".claude-plugin/marketplace.json")["plugins"]
        listing = next(row for row in listings if row["name"] == name)
        # Claude Code may keep a copy of such a plugin too, but loads the marketplace's own files.
        if marketplace["source"]["source"] == "directory" or not root:
            root = place / listing["source"]
    if not root:
        return None
    # Plugins that share one folder each list their own skills.
    places = _paths(listing) or ["skills", *_paths(read_json(root / ".claude-plugin/plugin.json"))]
    return Plugin(name, [root / place for place in places], root / "agents")


def _paths(manifest: dict[str, Any]) -> list[str]:
    declared = manifest.get("skills", [])
    return [declared] if isinstance(declared, str) else list(declared)


def _setting(key: str, projects: list[Path]) -> dict[str, Any]:
    files = [AGENTS[CLAUDE_CODE].own / "settings.json"]
    for folder in reversed(projects):
        files += [folder / ".claude/settings.json", folder / ".claude/settings.local.json"]
    merged: dict[str, Any] = {}
    for settings in (*map(read_json, files), managed_settings().values):
        layer = settings.get(key)
        if isinstance(layer, dict):
            merged |= layer
    return merged
