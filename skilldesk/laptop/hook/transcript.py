"""Reading a conversation backwards from its end, as Claude Code and Codex record it."""

import json
import mmap
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilldesk.router.prompts import is_command, wants_no_note

# Far more than a model's context holds, so that only images and tools' output can fill it.
_LAST_BYTES = 64 * 1024**2
_LONGEST_ROW_BYTES = 8 * 1024**2
# With fewer words, a request is itself a follow-up to the one before.
_WORDS_OF_A_REQUEST = 5
_MOST_REQUESTS = 4
_REQUEST_CHARACTERS = 4000
# How each agent starts the text of a skill that it hands to the model.
_CLAUDE_CODE_SKILL = "Base directory for this skill: "
_CODEX_SKILL = "<skill>"
# Where each type of row has its message. Claude Code also records copies of whole requests, under other types.
_MESSAGE_KEYS = {"user": "message", "assistant": "message", "response_item": "payload"}
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)

Row = dict[str, Any]


def previous_request(file: str, prompt: str) -> str:
    """Returns what the user last asked for, with any short replies since."""
    requests: list[str] = []
    for row in _rows(file, [b'"user"']):
        message = _message(row)
        if message.get("role", row.get("type")) != "user" or row.get("isMeta") or row.get("isCompactSummary"):
            continue
        typed = map(_as_typed, _texts(message))
        text = " ".join(text for text in typed if not wants_no_note(text) and not is_command(text)).strip()
        if text and (requests or text != prompt.strip()):
            requests.insert(0, text[:_REQUEST_CHARACTERS])
            if len(text.split()) >= _WORDS_OF_A_REQUEST or len(requests) == _MOST_REQUESTS:
                break
    return " ".join(requests)


def _as_typed(text: str) -> str:
    arguments = _COMMAND_ARGUMENTS.search(text)
    return arguments[1] if arguments else text


def has_note(file: str, words: str) -> bool:
    """Each agent records a hook's note in a row of its own kind, so all of a row is searched."""
    rows = _rows(file, [b"skill_relevance"])
    return any(_in_json(words) in json.dumps(row, ensure_ascii=False) for row in rows)


def loaded_files(file: str, skills: Mapping[str, str], *, ever: bool = False) -> set[str]:
    """Returns the main files whose text the model still has, or ever had. `skills` has them by the agent's names."""
    if not skills:
        return set()
    clues = [*skills, *(Path(path).parent.name for path in skills.values()), "compact", "is_error"]
    loaded = set()
    failed_calls: set[str] = set()
    for row in _rows(file, [_in_json(clue).encode(errors="replace") for clue in clues]):
        if not ever and (row.get("subtype") == "compact_boundary" or row.get("type") == "compacted"):
            break
        message = _message(row)
        blocks = [message, *_blocks(message)]
        failed_calls |= {str(block.get("tool_use_id")) for block in blocks if block.get("is_error")}
        calls = [block for block in blocks if str(block.get("id")) not in failed_calls]
        for name, path in skills.items():
            if any(_is_text_of(text, path) for text in _texts(message)) or any(
                _loads(call, name, path) for call in calls
            ):
                loaded.add(path)
        if len(loaded) == len(skills):
            break
    return loaded


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _is_text_of(text: str, path: str) -> bool:
    """Each agent says where a skill is in the first lines of the text that it hands to the model."""
    if not text.startswith((_CLAUDE_CODE_SKILL, _CODEX_SKILL)):
        return False
    first_lines = [line.strip() for line in text.split("\n", 3)[:3]]
    return f"{_CLAUDE_CODE_SKILL}{Path(path).parent}" in first_lines or f"<path>{path}</path>" in first_lines


def _loads(call: Row, name: str, path: str) -> bool:
    if call.get("type") == "function_call":
        return _in_json(path) in str(call.get("arguments"))
    given = call.get("input")
    if call.get("type") != "tool_use" or not isinstance(given, dict):
        return False
    return (call.get("name"), given.get("skill", given.get("file_path"))) in (("Skill", name), ("Read", path))


def _rows(file: str, clues: Sequence[bytes]) -> Iterator[Row]:
    """Yields the main conversation's rows that hold one of these, newest first. No other row is parsed."""
    for line in _last_lines(file):
        if any(clue in line for clue in clues):
            with suppress(ValueError, RecursionError):  # The last may be half written.
                row = json.loads(line)
                if isinstance(row, dict) and not row.get("isSidechain"):
                    yield row


def _last_lines(file: str) -> Iterator[bytes]:
    with suppress(OSError, ValueError):
        # Opening a pipe would wait for ever.
        if not Path(file).is_file():
            return
        with Path(file).open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end = len(data)
            floor = max(0, end - _LAST_BYTES)
            while end > floor:
                start = max(data.rfind(b"\n", floor, end) + 1, floor)
                if end - start <= _LONGEST_ROW_BYTES:
                    yield data[start:end]
                end = start - 1


def _message(row: Row) -> Row:
    message = row.get(_MESSAGE_KEYS.get(str(row.get("type")), ""))
    return message if isinstance(message, dict) else {}


def _blocks(message: Row) -> list[Row]:
    content = message.get("content")
    if isinstance(content, str):
        return [{"text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _texts(message: Row) -> list[str]:
    return [block["text"] for block in _blocks(message) if isinstance(block.get("text"), str)]
