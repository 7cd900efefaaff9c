"""The note that tells an agent what was picked."""

import filecmp
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.installed import Installed, find_installed
from skilldesk.laptop.agents.locations import CLAUDE_CODE
from skilldesk.laptop.hook import transcript
from skilldesk.laptop.hook.prompts import is_command
from skilldesk.laptop.hook.request import Picked, Workplace
from skilldesk.router import picks
from skilldesk.router.entry import IndexEntry, Outcome, Result
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind
from skilldesk.text.display import one_line

_KIND_WORDS = {"skill": "skill", "agent": "subagent", "mcp-tool": "MCP tool", "doc": "document source"}


def quoted(text: str) -> str:
    """As a JSON string with no angle brackets, so that it cannot pass for the note's own words or tags."""
    return json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")


def shown_name(entry: IndexEntry) -> str:
    """The register's name for it, or else its agent's."""
    return one_line(entry.name if entry.digest else entry.slug or entry.name)


def is_request(prompt: str, result: Result) -> bool:
    return not is_command(prompt) or result.decided_by == "override"


def log_picks(home: Home, options: RouterSettings, prompt: str, picked: Picked) -> None:
    teams = [entry.name for entry in picked.entries if entry.digest]
    if is_request(prompt, picked.result) and (picked.is_teams or teams):
        picks.record(home, options, prompt, replace(picked.result, picks=teams))


def note(prompt: str, picked: Picked, called: Mapping[str, str] | None = None) -> str:
    """`called` gives the names by which Claude Code's tools know the entries that it has."""
    result = picked.result
    if not picked.entries or not is_request(prompt, result):
        return ""
    lines = [_line(entry, (called or {}).get(entry.name, "")) for entry in picked.entries]
    # A model that only chooses gives no figure.
    sureness = f"confidence {result.confidence:.2f}, " * bool(result.confidence) + f"decided by {result.decided_by}"
    if result.outcome == Outcome.ASK:
        opening = f"skilldesk found close options for this request ({sureness}):"
        closing = "Ask the user which they want, or ignore this note if none fits."
    else:
        opening = f"skilldesk picked{', in this order,' if len(lines) > 1 else ''} for this request ({sureness}):"
        closing = "If you use it, tell the user that skilldesk picked it. Ignore this note if it does not fit."
    return "\n".join(["<skill_relevance>", opening, *lines, closing, "</skill_relevance>"])


def _line(entry: IndexEntry, called: str) -> str:
    place, described = quoted(entry.path), quoted(one_line(entry.description, 160))
    if entry.kind == Kind.AGENT and called:
        how = f"Delegate to it as {quoted(called)}; its instructions are at {place}."
    elif entry.kind == Kind.AGENT:
        how = f"Delegate to it if it is installed; otherwise its instructions are at {place}."
    elif entry.kind == Kind.MCP_TOOL:
        how = f"Call it if it is connected; it is described at {place}."
    elif called and not entry.user_only:
        how = f"Load it with the Skill tool, as {quoted(called)}; it is installed at {place}."
    else:
        how = f"To load it, read {place}; its other files are beside that."
    return f"- {_KIND_WORDS[entry.kind]} {quoted(shown_name(entry))}, described as {described}. {how}"


def note_here(prompt: str, picked: Picked, place: Workplace, conversation: str = "") -> str:
    """In the terms of what the agent has installed, and without what it has loaded in that transcript."""
    if not picked.entries:
        return ""
    has, by_name = (
        find_installed(Path(place.project), place.agent or CLAUDE_CODE),
        picked.result.decided_by == "override",
    )
    entries, called = [], {}
    for entry in picked.entries:
        copy = next((item for item in has if _is_copy(item, entry)), None)
        # Claude Code expands its own slash commands.
        if copy and (place.agent == CLAUDE_CODE and is_command(prompt) or copy.is_off and not by_name):
            continue
        if copy and copy.agent == CLAUDE_CODE and not copy.is_off:
            called[entry.name] = entry.slug if copy.file == entry.path else copy.prefix + copy.name
        entries.append(replace(entry, path=copy.file) if copy else entry)
    skills = {called.get(entry.name, entry.slug): entry.path for entry in entries if entry.kind != Kind.AGENT}
    loaded = {skills[name] for name in transcript.loaded(conversation, skills)} if skills and not by_name else set()
    entries = [entry for entry in entries if entry.path not in loaded]
    # With one of the options loaded, the question has been answered.
    if picked.result.outcome == Outcome.ASK and (loaded or len(entries) < 2):
        return ""
    return note(prompt, replace(picked, entries=entries), called)


def _is_copy(item: Installed, entry: IndexEntry) -> bool:
    if item.file == entry.path:
        return True
    with suppress(OSError):
        is_namesake = (item.kind, item.name) == (entry.kind, entry.slug)
        return is_namesake and (item.routed is not None or filecmp.cmp(item.file, entry.path, shallow=False))
    return False


def hook_reply(text: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text}} if text else {}
