"""The note that tells an agent what was picked."""

import filecmp
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilldesk.laptop.agents.installed import Installed, find_installed
from skilldesk.laptop.agents.locations import CLAUDE_CODE
from skilldesk.laptop.hook.caller import Caller
from skilldesk.laptop.hook.transcript import has_note, loaded_files
from skilldesk.router.entry import Answer, IndexEntry, Outcome
from skilldesk.router.prompts import is_command, is_request
from skilldesk.skills.entry import Kind
from skilldesk.text.display import one_line

_KIND_WORDS = {"skill": "skill", "agent": "subagent", "mcp-tool": "MCP tool", "doc": "document source"}


def _quoted(text: str) -> str:
    """Returns a JSON string with no angle brackets, which cannot pass for the note's own words or tags."""
    return json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")


def shown_name(entry: IndexEntry) -> str:
    """Returns the register's name for an entry, or else its agent's."""
    return one_line(entry.name if entry.digest else entry.slug or entry.name)


def note(prompt: str, answer: Answer, tool_names: Mapping[str, str]) -> str:
    """`tool_names` gives the names by which Claude Code's tools know the entries that it has."""
    result = answer.result
    if not answer.entries or not is_request(prompt, result):
        return ""
    lines = [_line(entry, tool_names.get(entry.name, "")) for entry in answer.entries]
    basis = f"decided by {result.decided_by}"
    # A model that only chooses gives no figure.
    if result.confidence:
        basis = f"confidence {result.confidence:.2f}, {basis}"
    if result.outcome == Outcome.ASK:
        opening = f"skilldesk found close options for this request ({basis}):"
        closing = "Choose the one that fits, without asking the user. Ignore this note if neither does."
    else:
        opening = f"skilldesk picked{', in this order,' if len(lines) > 1 else ''} for this request ({basis}):"
        closing = "If you use it, tell the user that skilldesk picked it. Ignore this note if it does not fit."
    return "\n".join(["<skill_relevance>", opening, *lines, closing, "</skill_relevance>"])


def _line(entry: IndexEntry, tool_name: str) -> str:
    path = _quoted(entry.path)
    if entry.kind == Kind.AGENT and tool_name:
        how = f"Delegate to it as {_quoted(tool_name)}; its instructions are at {path}."
    elif entry.kind == Kind.AGENT:
        how = f"Delegate to it if it is installed; otherwise its instructions are at {path}."
    elif entry.kind == Kind.MCP_TOOL:
        how = f"Call it if it is connected; it is described at {path}."
    elif tool_name and not entry.user_only:
        how = f"Load it with the Skill tool, as {_quoted(tool_name)}; it is installed at {path}."
    else:
        how = f"To load it, read {path}; its other files are beside that."
    description = _quoted(one_line(entry.description, 160))
    return f"{_naming(entry)} {description}. {how}"


def _naming(entry: IndexEntry) -> str:
    return f"- {_KIND_WORDS[entry.kind]} {_quoted(shown_name(entry))}, described as"


def note_for_agent(prompt: str, answer: Answer, caller: Caller, transcript: str = "") -> str:
    """Words the note in terms of what the agent has installed, and leaves out what it has loaded or passed over."""
    if not answer.entries:
        return ""
    installed = find_installed(Path(caller.project), caller.agent or CLAUDE_CODE)
    is_named = answer.result.is_override
    entries = []
    tool_names = {}
    for entry in answer.entries:
        copy = next((item for item in installed if _is_copy(item, entry)), None)
        if not copy:
            entries.append(entry)
            continue
        # Claude Code expands its own slash commands.
        is_expanded = caller.agent == CLAUDE_CODE and is_command(prompt)
        if is_expanded or (copy.is_off and not is_named):
            continue
        if copy.agent == CLAUDE_CODE and not copy.is_off:
            name = entry.slug.removeprefix(copy.prefix) if copy.file == entry.path else copy.name
            tool_names[entry.name] = copy.prefix + name
        entries.append(replace(entry, path=copy.file))
    skills = {tool_names.get(entry.name, entry.slug): entry.path for entry in entries if entry.kind != Kind.AGENT}
    if not is_named:
        settled = loaded_files(transcript, skills) | _ignored_files(transcript, entries, skills)
        entries = [entry for entry in entries if entry.path not in settled]
    # With one of the options gone, there is no choice left.
    if answer.result.outcome == Outcome.ASK and len(entries) < len(answer.entries):
        return ""
    return note(prompt, replace(answer, entries=entries), tool_names)


def _ignored_files(transcript: str, entries: list[IndexEntry], skills: Mapping[str, str]) -> set[str]:
    """One that was loaded after its note, and lost when the conversation was compacted, may be offered again."""
    noted = {entry.path for entry in entries if has_note(transcript, _naming(entry))}
    return noted - loaded_files(transcript, skills, ever=True) if noted else noted


def _is_copy(item: Installed, entry: IndexEntry) -> bool:
    if item.file == entry.path:
        return True
    with suppress(OSError):
        is_namesake = (item.kind, item.name) == (entry.kind, entry.slug)
        return is_namesake and (item.routed is not None or filecmp.cmp(item.file, entry.path, shallow=False))
    return False
