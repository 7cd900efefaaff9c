"""Reading a conversation backwards from its end, as Claude Code and Codex record it."""

import json
import mmap
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilldesk.laptop.hook.prompts import is_command, wants_no_note

# Far more than a model's context holds, so that only images and tools' output can fill it.
_LAST_BYTES = 64 * 1024**2
_LONGEST_ROW = 8 * 1024**2
# With fewer words, a request is itself a follow-up to the one before.
_WORDS_OF_A_REQUEST = 5
_MOST_REQUESTS = 4
_REQUEST_CHARACTERS = 4000
_SKILL_TEXT = ("Base directory for this skill: ", "<skill>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)

Row = dict[str, Any]


def previous_request(file: str, prompt: str) -> str:
    """What the user last asked for, with any short replies since."""
    requests: list[str] = []
    for row in _rows(file, [b'"user"']):
        message = _message(row)
        if message.get("role", row.get("type")) != "user" or row.get("isMeta") or row.get("isCompactSummary"):
            continue
        typed = (found[1] if (found := _COMMAND_ARGUMENTS.search(text)) else text for text in _texts(message))
        text = " ".join(text for text in typed if not wants_no_note(text) and not is_command(text)).strip()
        if text and (requests or text != prompt.strip()):
            requests.insert(0, text[:_REQUEST_CHARACTERS])
            if len(text.split()) >= _WORDS_OF_A_REQUEST or len(requests) == _MOST_REQUESTS:
                break
    return " ".join(requests)


def loaded(file: str, skills: Mapping[str, str]) -> set[str]:
    """Those whose text the model still has. Each is given by the name that the agent calls it, with its main file."""
    folders = {name: Path(path).parent for name, path in skills.items()}
    clues = [*skills, *(folder.name for folder in folders.values()), "compact", "is_error"]
    found, failed = set[str](), set[str]()
    for row in _rows(file, [json.dumps(clue, ensure_ascii=False)[1:-1].encode(errors="replace") for clue in clues]):
        if row.get("subtype") == "compact_boundary" or row.get("type") == "compacted":
            break
        message = _message(row)
        blocks = [message, *_blocks(message)]
        failed |= {str(block.get("tool_use_id")) for block in blocks if block.get("is_error")}
        calls = [block for block in blocks if str(block.get("id")) not in failed]
        # Each agent says where a skill is in the first lines of the text that it hands to the model.
        heads = [
            line.strip() for text in _texts(message) if text.startswith(_SKILL_TEXT) for line in text.split("\n", 3)[:3]
        ]
        for name, path in skills.items():
            is_handed = f"{_SKILL_TEXT[0]}{folders[name]}" in heads or f"<path>{path}</path>" in heads
            if is_handed or any(_loads(call, name, path) for call in calls):
                found.add(name)
        if len(found) == len(skills):
            break
    return found


def _loads(call: Row, name: str, path: str) -> bool:
    if call.get("type") == "function_call":
        return json.dumps(path, ensure_ascii=False)[1:-1] in str(call.get("arguments"))
    given = call.get("input")
    if call.get("type") != "tool_use" or not isinstance(given, dict):
        return False
    return (call.get("name"), given.get("skill", given.get("file_path"))) in (("Skill", name), ("Read", path))


def _rows(file: str, clues: Sequence[bytes]) -> Iterator[Row]:
    """The main conversation's rows that hold one of these, newest first. No other row is parsed."""
    # Opening a pipe would wait for ever.
    with suppress(OSError, ValueError):
        if not Path(file).is_file():
            return
        with Path(file).open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end, floor = len(data), max(0, len(data) - _LAST_BYTES)
            while end > floor:
                start = max(data.rfind(b"\n", floor, end) + 1, floor)
                line, end = data[start:end] if end - start <= _LONGEST_ROW else b"", start - 1
                if any(clue in line for clue in clues) and (row := _parsed(line)) and not row.get("isSidechain"):
                    yield row


def _parsed(line: bytes) -> Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):  # The last may be half written.
        return {}
    return row if isinstance(row, dict) else {}


def _message(row: Row) -> Row:
    """Claude Code also records copies of whole requests, under other types."""
    key = {"user": "message", "assistant": "message", "response_item": "payload"}.get(str(row.get("type")))
    message = row.get(key or "")
    return message if isinstance(message, dict) else {}


def _blocks(message: Row) -> list[Row]:
    content = message.get("content")
    if isinstance(content, str):
        return [{"text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _texts(message: Row) -> list[str]:
    return [block["text"] for block in _blocks(message) if isinstance(block.get("text"), str)]
