"""Whether what an agent is about to load was revoked. A namesake, or a version that is served, is never refused."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skilldesk.home import Home
from skilldesk.laptop.agents.installed import find_installed, lineage
from skilldesk.laptop.agents.locations import AGENTS, CLAUDE_CODE, GEMINI, roots_read_by
from skilldesk.laptop.hook.uses import conversation_file
from skilldesk.text.display import one_line

# A conversation whose start was not seen is taken to be this old.
_UNSEEN_START_SECONDS = 120


def refusal(home: Home, record: dict[str, Any], event: dict[str, Any], called: str, kind: str) -> dict[str, object]:
    """Returns the hook's reply, which is empty unless it refuses."""
    plugin, _, slug = called.rpartition(":")
    sources = [known for known in record["sources"].values() if not plugin or plugin in known.get("plugins", ())]
    revocations = [known["revoked"][slug] for known in sources if slug in known.get("revoked", ())]
    agent = GEMINI if event["hook_event_name"] == "BeforeTool" else CLAUDE_CODE
    project = Path(event.get("cwd") or ".")
    copies = [
        item
        for item in find_installed(project, agent)
        if (item.kind, item.name) == (kind, slug) and (not plugin or item.prefix == f"{plugin}:")
    ]
    roots = list(_roots(home, agent, project))
    if plugin and revocations:
        is_revoked = True
    elif copies:
        # Imported here because a revoked copy is seldom still on the disk, and hashing is slow to load.
        from skilldesk.laptop.hook.laptop_status import read_status

        # The first is the one that the agent would load.
        is_revoked = copies[0].place.name in read_status(home).revoked_in(copies[0].place.parent)
    elif any((root / "commands" / f"{slug}.md").exists() for root in roots):
        is_revoked = False
    else:
        # It is gone from the disk. An agent that was started before it went still has it in memory.
        started_at = _start_of(home, event)
        folders = {(root / f"{kind}s").resolve() for root in roots}
        is_revoked = _was_removed(revocations, folders, started_at)
        given_up = [known["given_up"][slug] for known in sources if slug in known.get("given_up", ())]
        if not is_revoked and _was_removed(given_up, folders, started_at):
            return _reply(event, f"your access to the team's skills has ended, so {slug} was not loaded.")
    if not is_revoked:
        return {}
    message = f"your team has revoked this version of {slug}, so it was not loaded."
    if revocations and revocations[0]["reason"]:
        message += f" The reason given: {one_line(revocations[0]['reason'], 500)!r}"
    return _reply(event, message)


def _was_removed(rows: list[dict[str, Any]], folders: set[Path], since: float) -> bool:
    return any(row["removed_at"] > since and folders.intersection(map(Path, row["removed_from"])) for row in rows)


def _roots(home: Home, agent: str, project: Path) -> Iterator[Path]:
    yield from roots_read_by(agent)
    yield from (top / AGENTS[agent].project_folder for top in lineage(project))
    if agent == CLAUDE_CODE:
        yield home.plugin_copy


def _start_of(home: Home, event: dict[str, Any]) -> float:
    marker = conversation_file(home, event.get("session_id"))
    return marker.stat().st_mtime if marker.is_file() else time.time() - _UNSEEN_START_SECONDS


def _reply(event: dict[str, Any], why: str) -> dict[str, object]:
    message = f"skilldesk: {why}"
    event_name = event["hook_event_name"]
    if event_name == "PreToolUse":
        denial = {"hookEventName": event_name, "permissionDecision": "deny", "permissionDecisionReason": message}
        return {"hookSpecificOutput": denial, "systemMessage": message}
    return {"decision": "block", "reason": message}
