"""What skilldesk puts into an agent's settings file, and takes out. All else there stays as the user keeps it."""

import json
import os
import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.hook.definitions import Hooks

OWN_MARKETPLACE = "skilldesk-laptop"
_OURS = re.compile(r"""(?:^|[\s/'"])skilldesk['"]? hook\b""")


class CannotEdit(SkilldeskError):
    """A settings file that only its owner can mend."""


@dataclass(frozen=True)
class OurSettings:
    """A part that is None is left as it is. Of any other, all that is ours and is not named here is taken out."""

    hooks: Hooks | None = None
    # With some, hooks for other events are left as they are.
    only_events: Collection[str] = ()
    # Permission rules, and whether each is wanted.
    rules: dict[str, bool] = field(default_factory=dict)
    # Those that are switched on from the marketplace in this folder.
    plugins: Sequence[str] | None = None
    marketplace: Path = Path()


NOTHING = OurSettings(hooks={}, plugins=[])


def hook_command(home: Home, program: Sequence[str]) -> list[str]:
    return [*program, "hook", "--home", str(home.folder)]


def read_rule(home: Home) -> str:
    """Return the rule that lets Claude Code read, without asking, the approved files that a note points to."""
    path = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", home.approved.as_posix())
    return "Read(/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) + "/**)"


def with_ours(file: Path, ours: OurSettings) -> bytes | None:
    """Return what the file should hold, or None if it does already."""
    try:
        text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
        settings = json.loads(text.strip() or "{}")
        before = deepcopy(settings)
        _set_hooks(settings, ours)
        _set_rules(settings, ours)
        _set_plugins(settings, ours)
    except (ValueError, AttributeError, TypeError) as error:
        raise CannotEdit(f"{file} is not a settings file in plain JSON ({error}). It was not changed.") from None
    if settings == before:
        return None
    if _is_read_only(file):
        raise CannotEdit(f"{file} is read-only. It was not changed.")
    return _laid_out_like(text, settings).encode(errors="backslashreplace")


def _is_read_only(file: Path) -> bool:
    """Tools that generate dotfiles make them so. Replacing one by a rename would take no notice."""
    return file.exists() and not (file.stat().st_mode & 0o200 and os.access(file.resolve().parent, os.W_OK))


def _laid_out_like(text: str, settings: dict[str, Any]) -> str:
    indent = re.search(r"^[ \t]+(?=\S)", text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _set_hooks(settings: dict[str, Any], ours: OurSettings) -> None:
    if ours.hooks is None:
        return
    present = settings.get("hooks", {})
    # Gemini CLI has kept switches beside the events.
    events = [event for event, groups in present.items() if isinstance(groups, list)]
    for event in ours.only_events or dict.fromkeys([*events, *ours.hooks]):
        _set(settings, "hooks", event, _groups_with(ours.hooks.get(event), present.get(event, [])))


def _groups_with(wanted: Any, groups: list[Any]) -> list[Any]:
    """Ours is changed where it stands, since Codex trusts a hook by its place, and the user may have tuned it."""
    kept = []
    for group in deepcopy(groups):
        handlers = group.get("hooks", []) if isinstance(group, dict) else []
        ours = list(filter(_is_ours, handlers))
        if ours and wanted:
            ours.pop(0).update({key: value for key, value in wanted["hooks"][0].items() if key != "timeout"})
            wanted = None
        for handler in ours:
            handlers.remove(handler)
        if handlers or not ours:
            kept.append(group)
    return [*kept, wanted] if wanted else kept


def _is_ours(handler: dict[str, Any]) -> bool:
    return bool(_OURS.search(" ".join([handler.get("command", ""), *handler.get("args", [])])))


def _set_rules(settings: dict[str, Any], ours: OurSettings) -> None:
    if ours.rules:
        allowed = [rule for rule in settings.get("permissions", {}).get("allow", []) if ours.rules.get(rule, True)]
        allowed += [rule for rule, is_wanted in ours.rules.items() if is_wanted and rule not in allowed]
        _set(settings, "permissions", "allow", allowed)


def _set_plugins(settings: dict[str, Any], ours: OurSettings) -> None:
    if ours.plugins is None:
        return
    source = {"source": {"source": "directory", "path": str(ours.marketplace)}}
    _set(settings, "extraKnownMarketplaces", OWN_MARKETPLACE, source if ours.plugins else None)
    wanted = [f"{name}@{OWN_MARKETPLACE}" for name in ours.plugins]
    for key in list(settings.get("enabledPlugins", {})):
        if key.endswith(f"@{OWN_MARKETPLACE}") and key not in wanted:
            _set(settings, "enabledPlugins", key, None)
    for key in wanted:
        # One that the user has switched off stays off.
        settings.setdefault("enabledPlugins", {}).setdefault(key, True)


def _set(settings: dict[str, Any], section: str, key: str, value: Any) -> None:
    """A key or a section that this leaves empty is taken out. One that was empty already stays."""
    if value:
        settings.setdefault(section, {})[key] = value
    elif settings.get(section, {}).get(key) not in (None, []):
        del settings[section][key]
        if not settings[section]:
            del settings[section]


def rewrite(file: Path, data: bytes) -> None:
    """Write through a link, as into a folder of dotfiles, and keep the file's mode."""
    file = file.resolve()
    write_atomically(file, data, file.stat().st_mode & 0o777 if file.exists() else 0o644)


def set_ours(file: Path, ours: OurSettings) -> bool:
    """Return whether the file changed."""
    if data := with_ours(file, ours):
        rewrite(file, data)
    return data is not None
