"""Adding the hook to an agent's settings file, and taking it out."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.hook.launching import PROGRAM

_OURS = re.compile(r"(?:^|[\s/'\"])skilldesk['\"]? hook\b")


def hook_command(home: Home, installed: bool = False) -> str:
    return shlex.join([*PROGRAM, "hook", "--home", str(home.folder)] + ["--installed"] * installed)


def read_rule(home: Home) -> str:
    """Lets Claude Code read the approved files that a note points to, which it otherwise asks about or refuses."""
    path = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", home.approved.as_posix())
    return "Read(/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) + "/**)"


def with_hook(file: Path, command: str, allow: Sequence[str] = (), forget: Sequence[str] = ()) -> bytes | None:
    """The file with `command`, or with '' nothing, as our only hook; None if it is that already."""
    try:
        text = (file.read_text("utf-8-sig") if file.exists() else "").strip() or "{}"
        settings = json.loads(text)
        before = settings.get("hooks", {}).get("UserPromptSubmit", [])
        ours = [hook for group in before for hook in group.get("hooks", []) if _OURS.search(hook.get("command", ""))]
        groups = []
        for group in before:
            others = [hook for hook in group.get("hooks", []) if hook not in ours]
            if others == group.get("hooks", []):
                groups.append(group)
            elif others:
                groups.append(group | {"hooks": others})
        groups += [{"hooks": [{"type": "command", "command": command, "timeout": 5}]}] if command else []
        # Left where it stands, as Codex trusts a hook by its place.
        groups = before if [hook["command"] for hook in ours] == [command] else groups
        allowed = settings.get("permissions", {}).get("allow", [])
        rules = [rule for rule in allowed if rule in allow or rule not in forget]
        rules += [rule for rule in allow if rule not in allowed]
    except (ValueError, AttributeError, TypeError) as error:
        raise SkilldeskError(f"{file} is not a settings file in plain JSON ({error}). It was not changed.") from None
    if (groups, rules) == (before, allowed):
        return None
    for section, key, old, new in (
        ("hooks", "UserPromptSubmit", before, groups),
        ("permissions", "allow", allowed, rules),
    ):
        if new != old:
            settings.setdefault(section, {})[key] = new
            if not new:
                del settings[section][key]
            if not settings[section]:
                del settings[section]
    return json.dumps(settings, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def rewrite(file: Path, data: bytes) -> None:
    """Through a link, as into a folder of dotfiles, and with the mode that it had."""
    file = file.resolve()
    write_atomically(file, data, file.stat().st_mode & 0o777 if file.exists() else 0o644)


def set_hook(file: Path, command: str, allow: Sequence[str] = (), forget: Sequence[str] = ()) -> bool:
    """Returns whether the file changed."""
    if data := with_hook(file, command, allow, forget):
        rewrite(file, data)
    return data is not None
