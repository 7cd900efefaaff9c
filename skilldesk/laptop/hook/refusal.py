"""Whether what an agent is about to load was revoked. A namesake, or a version that is served, is never refused."""

import re
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from skilldesk.laptop.agents.installed import find_installed
from skilldesk.laptop.agents.locations import CLAUDE_CODE, GEMINI
from skilldesk.skills.hashes import digests_at
from skilldesk.text.display import one_line

# A conversation's first line with a time is within this many bytes of its transcript's start.
_TRANSCRIPT_HEAD_BYTES = 64 * 1024
# One that has no transcript yet is taken to be this old.
_NEW_CONVERSATION_SECONDS = 120


def refusal(record: dict[str, Any], event: dict[str, Any], plugin: str, slug: str, kind: str) -> dict[str, object]:
    """Returns the hook's reply, which is empty unless it refuses."""
    sources = [known for known in record["sources"].values() if slug in known.get("revoked", ())]
    if plugin:
        sources = [known for known in sources if plugin in known["plugins"]]
    agent = GEMINI if event["hook_event_name"] == "BeforeTool" else CLAUDE_CODE
    copies = [
        item
        for item in find_installed(Path(event.get("cwd") or "."), agent)
        if (item.kind, item.name) == (kind, slug) and (not plugin or item.prefix == f"{plugin}:")
    ]
    if plugin and sources:
        is_revoked = True
    elif copies:
        # The first is the one that the agent would load.
        digests = digests_at(copies[0].place) | {(copies[0].routed or {}).get("digest")}
        is_revoked = not digests.isdisjoint(_revoked_digests(record))
    else:
        # The agent may have it in memory, or may have a skill of its own by that name.
        is_revoked = any(known["revoked"][slug]["removed_at"] > _start_of(event) for known in sources)
    if not is_revoked:
        return {}
    reason = next((known["revoked"][slug]["reason"] for known in sources), "")
    return _reply(event["hook_event_name"], slug, reason)


def _revoked_digests(record: dict[str, Any]) -> set[str]:
    registers = record["revocations"].values()
    return {digest for revocations in registers for digest, row in revocations["by_digest"].items() if row["stands"]}


def _start_of(event: dict[str, Any]) -> float:
    """Returns when the conversation began, in seconds since 1970."""
    transcript = Path(event.get("transcript_path") or "")
    if transcript.is_file():
        with transcript.open("rb") as file:
            found = re.search(rb'"(?:timestamp|startTime)": ?"([^"]+)"', file.read(_TRANSCRIPT_HEAD_BYTES))
        if found:
            return datetime.fromisoformat(found[1].decode()).timestamp()
    return time.time() - _NEW_CONVERSATION_SECONDS


def _reply(event_name: str, slug: str, reason: str) -> dict[str, object]:
    message = f"skilldesk: your team has revoked this version of {slug}, so it was not loaded."
    if reason:
        message += f" The reason given: {one_line(reason, 500)!r}"
    if event_name == "PreToolUse":
        denial = {"hookEventName": event_name, "permissionDecision": "deny", "permissionDecisionReason": message}
        return {"hookSpecificOutput": denial, "systemMessage": message}
    return {"decision": "block", "reason": message}
