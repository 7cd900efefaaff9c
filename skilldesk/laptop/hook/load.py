"""The hook that runs when an agent loads an entry or starts a conversation.

It counts the load, refuses what was revoked, and starts a sync that is due. It refuses by its output and always exits
with 0, so that no failure can stop the agent. Until an entry may be revoked, it imports next to nothing.
"""

import json
import os
import re
import sys
import time
from collections.abc import Iterator

from skilldesk.home import Home
from skilldesk.laptop.hook.arguments import home_named_by
from skilldesk.laptop.hook.uses import conversation_file, record_use

# typing takes a third as long to import as Python does to start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_SYNC_AFTER_SECONDS = 15 * 60
_LARGEST_INPUT_BYTES = 16 * 1024**2


def run_load_hook(arguments: list[str]) -> "NoReturn":
    try:
        home = home_named_by(arguments)
        event = json.loads(sys.stdin.buffer.read(_LARGEST_INPUT_BYTES))
        record = json.loads(home.laptop.read_bytes())
        if reply := reply_to(home, record, event):
            os.write(1, json.dumps(reply).encode())
        _sync_if_due(home, record)
    finally:
        os._exit(0)


def reply_to(home: Home, record: "dict[str, Any]", event: "dict[str, Any]") -> dict[str, object]:
    """`record` is the laptop's, as JSON."""
    if event["hook_event_name"] == "SessionStart" and event.get("source") in ("startup", "resume"):
        home.conversations.mkdir(mode=0o700, exist_ok=True)
        conversation_file(home, event["session_id"]).touch()
    for called, kind in _loaded(event):
        plugin, _, slug = called.rpartition(":")
        key = _register_of(record, plugin, slug, kind)
        # What Codex does with a file that it names is not known, so it is never stopped.
        if "turn_id" not in event and _may_be_revoked(record, slug, is_synced=bool(key and not plugin)):
            from skilldesk.laptop.hook.refusal import refusal

            if reply := refusal(home, record, event, called, kind):
                return reply
        if key:
            record_use(home, key, slug, _occasion(event))
    return {}


def _loaded(event: "dict[str, Any]") -> Iterator[tuple[str, str]]:
    """Yields the name by which the agent calls each, and its kind."""
    given = event.get("tool_input", {})
    match event.get("tool_name") or event["hook_event_name"]:
        case "Skill":
            yield given["skill"].strip().removeprefix("/"), "skill"
        case "activate_skill":
            yield given["name"], "skill"
        case "Agent" | "Task":
            yield given.get("subagent_type", ""), "agent"
        case "UserPromptExpansion" if event.get("command_source") not in ("builtin", "bundled", "mcp"):
            yield event["command_name"], "skill"
        case "Bash":
            yield from ((name, "skill") for name in re.findall(r"skills\W+([a-z0-9-]+)\W+SKILL\.md", given["command"]))
        case "UserPromptSubmit":
            yield from ((name, "skill") for name in re.findall(r"(?<!\w)\$([a-z0-9-]+)", event["prompt"]))


def _may_be_revoked(record: "dict[str, Any]", slug: str, *, is_synced: bool) -> bool:
    """Where only another version was withdrawn and sync has put the served one in place, nothing need be looked at."""
    for known in record["sources"].values():
        if slug in known.get("revoked", ()) or slug in known.get("given_up", ()):
            return True
    rows = (row for revocations in record["revocations"].values() for row in revocations["by_digest"].values())
    return not is_synced and any(row["slug"] == slug and row["stands"] for row in rows)


def _register_of(record: "dict[str, Any]", plugin: str, slug: str, kind: str) -> str:
    """Returns the key of the register that it is from, or '' if it is the user's own."""
    if plugin:
        return next((known["key"] for known in record["sources"].values() if plugin in known.get("plugins", ())), "")
    name_on_disk = slug if kind == "skill" else f"{slug}.md"
    for destination in record["destinations"].values():
        if name_on_disk in destination["digests"].get(kind, ()):
            return str(record["sources"][destination["source"]]["key"])
    return ""


def _occasion(event: "dict[str, Any]") -> str:
    """One load may reach this hook twice: by the settings and a plugin, or as Codex reads a file in parts."""
    step = event.get("turn_id") or event.get("tool_use_id") or event.get("prompt_id") or os.urandom(8).hex()
    return f"{event.get('session_id')}/{step}"


def _sync_if_due(home: Home, record: "dict[str, Any]") -> None:
    sources = {destination["source"] for destination in record["destinations"].values()}
    if not any(_is_old(record["sources"][source]["last_good_sync"]) for source in sources):
        return
    # A laptop that is offline would otherwise start one for every load.
    if home.last_sync_started.exists() and not _is_old(home.last_sync_started.stat().st_mtime):
        return
    home.last_sync_started.touch()
    from skilldesk.laptop.hook.launching import start_sync

    start_sync(home)


def _is_old(moment: float) -> bool:
    return abs(time.time() - moment) > _SYNC_AFTER_SECONDS
