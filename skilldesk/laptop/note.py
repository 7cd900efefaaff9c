"""The note that tells an agent what was picked."""

import json
import math
from collections.abc import Callable, Mapping

from skilldesk.router import picks
from skilldesk.router.entry import IndexEntry, Outcome, Result
from skilldesk.router.live import LiveRouter
from skilldesk.skills.files import main_file
from skilldesk.skills.text import one_line

_KIND_WORDS = {"skill": "skill", "agent": "subagent", "mcp-tool": "MCP tool", "doc": "document source"}


def wants_no_note(prompt: str) -> bool:
    return prompt.lstrip()[:1] in ("", "!", "#")


def is_command(prompt: str) -> bool:
    first = "".join(prompt.lower().split(maxsplit=1)[:1])
    return first.startswith("/") and first != "/tone-down"


def quoted(text: str) -> str:
    """As a JSON string with no angle brackets, so that it cannot pass for the note's own words or tags."""
    return json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")


def note(prompt: str, result: Result, entries: Mapping[str, IndexEntry], locate: Callable[[IndexEntry], str]) -> str:
    is_agents_own_command = is_command(prompt) and result.decided_by != "override"
    if result.outcome == Outcome.NONE or wants_no_note(prompt) or is_agents_own_command:
        return ""
    lines = []
    for entry in (entries[name] for name in result.picks):
        place, described = quoted(locate(entry)), quoted(one_line(entry.description, 160))
        how = {
            "agent": f"Delegate to it if it is installed; otherwise its instructions are at {place}.",
            "mcp-tool": f"Call it if it is connected; it is described at {place}.",
        }.get(entry.kind, f"To load it, read {place}; its other files are beside that.")
        lines.append(f"- {_KIND_WORDS[entry.kind]} {quoted(one_line(entry.name))}, described as {described}. {how}")
    sureness = f"confidence {result.confidence:.2f}, decided by {result.decided_by}"
    if result.outcome == Outcome.ASK:
        opening = f"skilldesk found close options for this request ({sureness}):"
        closing = "Ask the user which they want, or ignore this note if none fits."
    else:
        opening = f"skilldesk picked{', in this order,' if len(lines) > 1 else ''} for this request ({sureness}):"
        closing = "If you use it, tell the user that skilldesk picked it. Ignore this note if it does not fit."
    return "\n".join(["<skill_relevance>", opening, *lines, closing, "</skill_relevance>"])


def hook_reply(text: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text}} if text else {}


def note_for(
    live: LiveRouter,
    prompt: str,
    result: Result | None = None,
    locate: Callable[[IndexEntry], str] | None = None,
    seconds: float = math.inf,
) -> str:
    """From the published register. Without a `result`, the prompt is routed and its picks are logged."""
    if wants_no_note(prompt):
        return ""
    if not result:
        result = live.route(prompt, log=False, seconds=0 if is_command(prompt) else seconds)
        if not is_command(prompt) or result.decided_by == "override":
            picks.record(live.home, live.options, prompt, result)

    def approved(entry: IndexEntry) -> str:
        return str(live.published.files_of(entry.digest) / main_file(entry.kind))

    router = live.current()
    entries = {name: entry for name in result.picks if (entry := router.entry(name))}
    return note(prompt, result, entries, locate or approved) if len(entries) == len(result.picks) else ""
