"""The hooks as each agent's settings spell them."""

import json
import re
import shlex
import sys
from collections.abc import Sequence

from skilldesk.laptop.agents.locations import CLAUDE_CODE, CODEX, GEMINI, NOTED_AGENTS
from skilldesk.text.display import Json

PROMPT_EVENT = "UserPromptSubmit"
# By event, one group of handlers.
Hooks = dict[str, dict[str, Json]]
_TIMEOUT_SECONDS = 5
# The events that tell of a load or of a new conversation, each with the tools that it is for.
_LOAD_EVENTS = {
    CLAUDE_CODE: {"SessionStart": "", "PreToolUse": "Skill|Agent|Task", "UserPromptExpansion": ""},
    # Codex loads a skill by reading its file in a shell.
    CODEX: {"PreToolUse": "Bash"},
    GEMINI: {"SessionStart": "", "BeforeTool": "activate_skill"},
}
_PLAIN_ON_WINDOWS = re.compile(r"[\w\\:.-]+")


def prompt_hook(agent: str, command: Sequence[str], platform: str = sys.platform) -> Hooks:
    return {PROMPT_EVENT: {"hooks": [_handler(agent, command, platform)]}}


def all_hooks(agent: str, command: Sequence[str], platform: str = sys.platform) -> Hooks:
    """`command` runs the prompt hook."""
    hooks = prompt_hook(agent, command, platform) if agent in NOTED_AGENTS else {}
    return hooks | _load_hooks(agent, _handler(agent, [*command, "--load"], platform))


def hooks_for_a_marketplace() -> Hooks:
    """They run the `skilldesk` on the PATH or where uv puts it, and do nothing without one."""
    # PowerShell passes over the first statement, and runs the others as sh does.
    start = 'export PATH="${PATH}:${HOME}/.local/bin"; skilldesk hook'
    noting = _shell_handler(f"{start} --plugin; exit 0")
    loading = _shell_handler(f"{start} --load; exit 0")
    hooks: Hooks = {PROMPT_EVENT: {"hooks": [noting]}}
    return hooks | _load_hooks(CLAUDE_CODE, loading)


def hooks_file(hooks: Hooks) -> bytes:
    """Returns a plugin's hooks/hooks.json."""
    return json.dumps({"hooks": {event: [group] for event, group in hooks.items()}}, indent=2).encode() + b"\n"


def _load_hooks(agent: str, handler: dict[str, Json]) -> Hooks:
    hooks: Hooks = {}
    for event, tools in _LOAD_EVENTS[agent].items():
        hooks[event] = {"matcher": tools, "hooks": [handler]} if tools else {"hooks": [handler]}
    return hooks


def _shell_handler(line: str) -> dict[str, Json]:
    return {"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}


def _handler(agent: str, command: Sequence[str], platform: str) -> dict[str, Json]:
    if platform == "win32" and agent == CLAUDE_CODE:
        # With `args` it uses no shell, where it would otherwise take Git Bash or PowerShell, as it finds them.
        return _shell_handler(command[0]) | {"args": list(command[1:])}
    handler = _shell_handler(_for_windows(command) if platform == "win32" else shlex.join(command))
    if agent == GEMINI:
        handler["timeout"] = _TIMEOUT_SECONDS * 1000
    return handler


def _for_windows(command: Sequence[str]) -> str:
    """The shell may be cmd or PowerShell. Neither takes single quotes as sh does, or runs a line that starts quoted."""
    line = " ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"' for word in command)
    return f"cmd /d /c call {line}" if line.startswith('"') else line
