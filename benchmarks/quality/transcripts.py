"""Real conversations with Claude Code, read from the checkpoints that four teams publish."""

import hashlib
import json
import re
import subprocess
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from benchmarks.data import CONVERSATIONS, data_path

# What a program wrote in the person's place: commands and their output, summaries, plans and notifications.
_NOT_TYPED = re.compile(
    r"\s*(?:<(?!system_instruction)[a-z_-]+[ >]|\[Request interrupted|This session is being continued"
    r"|Implement the following plan|Operation stopped by hook|Caveat:|Unknown (?:skill|slash))"
)
_WRAPPER = re.compile(r"<system_instruction>.*?</system_instruction>", re.DOTALL)


@dataclass(frozen=True)
class Turn:
    text: str
    is_typed: bool
    # What the agent said last before it.
    agent_said: str

    @property
    def hash(self):
        """The same words mean something else after another reply."""
        return hashlib.sha256(f"{self.agent_said}\0{self.text}".encode(errors="replace")).hexdigest()[:12]


def git_of(team):
    return ["git", "--git-dir", data_path(f"conversations/{team}")]


def _rows(team):
    listing = subprocess.check_output([*git_of(team), "ls-tree", "-r", CONVERSATIONS[team]["checkpoints"]], text=True)
    for blob in dict.fromkeys(line.split()[2] for line in listing.splitlines() if line.endswith("full.jsonl")):
        # A mirror may lack the largest.
        data = subprocess.run([*git_of(team), "cat-file", "blob", blob], capture_output=True).stdout
        for line in data.split(b"\n"):
            if b'"tool_use_id"' not in line and b'"type":"progress"' not in line:
                with suppress(ValueError):
                    yield json.loads(line)


def _text(row):
    content = row["message"]["content"]
    return content if isinstance(content, str) else "\n".join(block["text"] for block in content if "text" in block)


@cache
def conversations_of(team):
    """Each is a list of turns. Checkpoints repeat earlier turns, and a resumed conversation repeats its start."""
    said = {}
    for row in _rows(team):
        is_main = row.get("type") in ("user", "assistant") and not (row.get("isMeta") or row.get("isSidechain"))
        if is_main and _text(row).strip():
            said.setdefault(row["uuid"], (row["timestamp"], row["sessionId"], row["type"], _text(row)))
    turns = defaultdict(list)
    agent_said = defaultdict(str)
    for _, conversation, role, text in sorted(said.values()):
        if role == "assistant":
            agent_said[conversation] = text
        else:
            is_typed = not _NOT_TYPED.match(text) and bool(_WRAPPER.sub("", text).strip())
            turns[conversation].append(Turn(text, is_typed, agent_said.pop(conversation, "")))
    return list(turns.values())
