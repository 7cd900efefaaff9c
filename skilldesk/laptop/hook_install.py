"""Adding the hook to an agent's settings file, and taking it out."""

import json
import re
import shlex
import sys
from pathlib import Path

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import default_home

_OURS = re.compile(r"(?:^|[\s/'\"])skilldesk['\"]? hook\b")


def hook_command(installed: bool) -> str:
    # Without -P, a folder named skilldesk in the user's project would be run on every prompt.
    return shlex.join(
        [sys.executable, "-P", "-m", "skilldesk", "hook", "--home", str(default_home().folder)]
        + ["--installed"] * installed
    )


def set_hook(file: Path, command: str) -> bool:
    """Make `command`, or with '' nothing, our only hook there. Returns whether the file changed."""
    file = file.resolve()
    try:
        text = (file.read_text("utf-8-sig") if file.exists() else "").strip() or "{}"
        settings = json.loads(text)
        hooks = settings.setdefault("hooks", {})
        groups = []
        for group in hooks.get("UserPromptSubmit", []):
            others = [hook for hook in group.get("hooks", []) if not _OURS.search(hook.get("command", ""))]
            if others == group.get("hooks", []):
                groups.append(group)
            elif others:
                groups.append(group | {"hooks": others})
    except (ValueError, AttributeError, TypeError) as error:
        raise SkilldeskError(f"{file} is not a settings file in plain JSON ({error}). It was not changed.") from None
    groups += [{"hooks": [{"type": "command", "command": command, "timeout": 5}]}] if command else []
    if groups == hooks.get("UserPromptSubmit", []):
        return False
    hooks["UserPromptSubmit"] = groups
    if not groups:
        del hooks["UserPromptSubmit"]
    if not hooks:
        del settings["hooks"]
    mode = file.stat().st_mode & 0o777 if file.exists() else 0o644
    write_atomically(
        file, json.dumps(settings, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n", mode
    )
    return True
