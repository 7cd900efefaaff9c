"""What a company's managed settings let Claude Code load."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE

_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_SYSTEM_FOLDER = Path(_FOLDERS.get(sys.platform, "/etc/claude-code"))


class ManagedSettings(NamedTuple):
    values: dict[str, Any]

    def takes_only_plugins(self, part: str) -> bool:
        """`part` is skills, agents or hooks."""
        locked = self.values.get("strictPluginOnlyCustomization")
        return locked is True or (isinstance(locked, list) and part in locked)

    @property
    def runs_only_managed_hooks(self) -> bool:
        return self.values.get("allowManagedHooksOnly") is True

    @property
    def runs_only_managed_mods(self) -> bool:
        return self.values.get("allowManagedModsOnly") is True

    @property
    def has_hooks_off(self) -> bool:
        return self.values.get("disableAllHooks") is True

    def allows_marketplace(self, folder: Path) -> bool:
        allowed = self.values.get("strictKnownMarketplaces")
        is_allowed = allowed is None or _names(allowed, folder)
        return is_allowed and not _names(self.values.get("blockedMarketplaces"), folder)


def _names(sources: Any, folder: Path) -> bool:
    with suppress(TypeError, AttributeError, re.error):
        for source in sources:
            pattern = source.get("pathPattern")
            if source.get("path") == str(folder) or (pattern and re.search(pattern, str(folder))):
                return True
    return False


def managed_settings() -> ManagedSettings:
    """Only the first source that has any applies, unless it asks for the others too."""
    sources = list(filter(None, _sources()))
    if sources and sources[0].get("managedSourcesBehavior") != "merge":
        del sources[1:]
    return ManagedSettings(_merged(sources[::-1]))


def _sources() -> Iterator[dict[str, Any]]:
    """Yield them in Claude Code's order. The first is its copy of what the organisation's console sets."""
    yield read_json(AGENTS[CLAUDE_CODE].own / "remote-settings.json")
    yield _from_a_profile()
    yield _from_the_registry("HKEY_LOCAL_MACHINE")
    files = [_SYSTEM_FOLDER / "managed-settings.json", *sorted(_SYSTEM_FOLDER.glob("managed-settings.d/[!.]*.json"))]
    yield _merged(list(map(read_json, files)))
    yield _from_the_registry("HKEY_CURRENT_USER")


def _merged(layers: list[dict[str, Any]]) -> dict[str, Any]:
    """A later layer's value wins, but tables and lists are joined."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            earlier = merged.get(key)
            if isinstance(earlier, dict) and isinstance(value, dict):
                value = earlier | value
            elif isinstance(earlier, list) and isinstance(value, list):
                value = earlier + value
            merged[key] = value
    return merged


def _from_a_profile() -> dict[str, Any]:
    if sys.platform == "darwin":
        import getpass
        import plistlib

        for user in (getpass.getuser(), ""):
            with suppress(OSError, ValueError):
                file = Path("/Library/Managed Preferences", user, "com.anthropic.claudecode.plist")
                return dict(plistlib.loads(file.read_bytes()))
    return {}


def _from_the_registry(hive: str) -> dict[str, Any]:
    if sys.platform == "win32":
        import winreg

        with (
            suppress(OSError, ValueError, TypeError),
            winreg.OpenKey(getattr(winreg, hive), r"SOFTWARE\Policies\ClaudeCode") as key,
        ):
            return dict(json.loads(winreg.QueryValueEx(key, "Settings")[0]))
    return {}


def read_json(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        values = json.loads(file.read_bytes()) if file.is_file() else {}
        if isinstance(values, dict):
            return values
    return {}
