"""Adding the hook to an agent's settings file, and taking it out."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.hook.launching import PROGRAM

_OURS = re.compile(r"(?:^|[\s/'\"])skilldesk['\"]? hook\b")
_TIMEOUT_SECONDS = 5


def hook_command(home: Home, installed: bool = False) -> str:
    command = shlex.join([*PROGRAM, "hook", "--home", str(home.folder)])
    return f"{command} --installed" if installed else command


def read_rule(home: Home) -> str:
    """Return the rule that lets Claude Code read, without asking, the approved files that a note points to."""
    path = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", home.approved.as_posix())
    return "Read(/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) + "/**)"


def with_our_hook(file: Path, home: Home) -> bytes | None:
    return with_hook(file, hook_command(home))


def with_hook(file: Path, command: str, allow: Sequence[str] = (), forget: Sequence[str] = ()) -> bytes | None:
    """Return the file with `command` as our only hook, or with '' none; None if it is that already."""
    try:
        text = file.read_text("utf-8-sig") if file.exists() else ""
        settings = json.loads(text.strip() or "{}")
        groups = _groups_with(command, settings.get("hooks", {}).get("UserPromptSubmit", []))
        allowed = settings.get("permissions", {}).get("allow", [])
        rules = [rule for rule in allowed if rule in allow or rule not in forget]
        rules += [rule for rule in allow if rule not in allowed]
    except (ValueError, AttributeError, TypeError) as error:
        raise SkilldeskError(f"{file} is not a settings file in plain JSON ({error}). It was not changed.") from None
    has_new_hooks = _set_list(settings, "hooks", "UserPromptSubmit", groups)
    has_new_rules = _set_list(settings, "permissions", "allow", rules)
    if not has_new_hooks and not has_new_rules:
        return None
    return json.dumps(settings, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _groups_with(command: str, groups: list[Any]) -> list[Any]:
    ours = [hook for group in groups for hook in group.get("hooks", []) if _OURS.search(hook.get("command", ""))]
    if [hook["command"] for hook in ours] == [command]:
        # Left where it stands, as Codex trusts a hook by its place.
        return groups
    kept = []
    for group in groups:
        others = [hook for hook in group.get("hooks", []) if hook not in ours]
        if others:
            kept.append(group | {"hooks": others})
        elif not group.get("hooks"):
            kept.append(group)
    if command:
        kept.append({"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]})
    return kept


def _set_list(settings: dict[str, Any], section: str, key: str, values: list[Any]) -> bool:
    """Return whether that changed it. A list or section that this leaves empty is taken out."""
    if settings.get(section, {}).get(key, []) == values:
        return False
    settings.setdefault(section, {})[key] = values
    if not values:
        del settings[section][key]
    if not settings[section]:
        del settings[section]
    return True


def rewrite(file: Path, data: bytes) -> None:
    """Write through a link, as into a folder of dotfiles, and keep the file's mode."""
    file = file.resolve()
    write_atomically(file, data, file.stat().st_mode & 0o777 if file.exists() else 0o644)


def set_hook(file: Path, command: str, allow: Sequence[str] = (), forget: Sequence[str] = ()) -> bool:
    """Return whether the file changed."""
    if data := with_hook(file, command, allow, forget):
        rewrite(file, data)
    return data is not None
