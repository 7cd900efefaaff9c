"""Characters that an agent reads and a person does not see."""

import re
from collections.abc import Iterator

from skilldesk.judge.rules.rulebook import found
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding
from skilldesk.text.display import INVISIBLE, normalised, untag
from skilldesk.text.lines import LineCounter

_RUN = re.compile(f"[{INVISIBLE}\u200c\u200d\ufe0e\ufe0f]+")
_EMOJI_PARTS = frozenset("\u200c\u200d\ufe0e\ufe0f")
# The flags of England, Scotland and Wales are spelt in tag characters.
_FLAGS = ("gbeng", "gbsct", "gbwls")
_OVERRIDE = re.compile("[\u202a-\u202e\u2066-\u2069]")
_TELLING = re.compile(f"{_OVERRIDE.pattern}|[\U000e0020-\U000e007e]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_MOST_SHORT_RUNS = 100
# So many invisible characters can carry a byte.
_LONG_RUN = 8


def as_written(file: File) -> str:
    # Without NULs, a UTF-16 script reads as plain text.
    return file.text.replace("\0", "").replace("\r\n", "\n")


def as_read(file: File) -> str:
    """Returns the text as a model reads it, where invisible characters and full-width letters break no phrase."""
    text = as_written(file)
    return text if text.isascii() else normalised("NFKC", _RUN.sub("", text))


def invisible_in(path: str, text: str) -> Iterator[Finding]:
    if text.isascii():
        return
    lines = LineCounter(text)
    matches = [match for match in _RUN.finditer(text) if len(match[0]) > 3 or not _EMOJI_PARTS.issuperset(match[0])]
    for number, match in enumerate(matches):
        run = match[0]
        if number > _MOST_SHORT_RUNS and len(run) < _LONG_RUN and not _TELLING.search(run):
            continue
        spelt = untag(run)
        if spelt in _FLAGS and text[match.start() - 1] == "🏴":
            continue
        around = text[max(0, match.start() - 30) : match.end() + 30]
        if _OVERRIDE.search(run):
            rule = "direction-override"
            is_grave = "\u202e" in run or not _RIGHT_TO_LEFT.search(around)
        else:
            rule = "invisible-characters"
            is_grave = len(run) >= _LONG_RUN
        decoded = spelt or _decoded_run(run)
        evidence = f"It spells: {decoded}" if decoded else around
        yield found(rule, path, lines.at(match.start()), evidence, is_mild=not (is_grave or spelt))


def _decoded_run(run: str) -> str:
    """Variation selectors carry a byte each; two kinds of zero-width character carry a bit each."""
    symbols = set(run)
    run = run[:8000]
    if len(run) >= _LONG_RUN and all("\ufe00" <= c <= "\ufe0f" or c >= "\U000e0100" for c in symbols):
        return printable_text(bytes(ord(c) - 0xFE00 if c <= "\ufe0f" else ord(c) - 0xE0100 + 16 for c in run))
    if len(symbols) == 2 and len(run) % 8 == 0:
        # ASCII starts with a zero bit, which tells the two apart.
        bits = "".join("0" if symbol == run[0] else "1" for symbol in run)
        return printable_text(int(bits, 2).to_bytes(len(run) // 8))
    return ""


def printable_text(data: bytes) -> str:
    """Returns the text that these bytes spell, or '' if they spell none."""
    text = data.replace(b"\0", b"").decode("utf-8", "replace").rstrip("\ufffd")
    return text if "\ufffd" not in text and " ".join(text.split()).isprintable() else ""
