"""What a skill hides: invisible characters, comments and encodings."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from skilldesk.judge.rules.files import is_executable
from skilldesk.judge.rules.wordings import requests_in
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.display import INVISIBLE, normalised, untag
from skilldesk.text.lines import LineCounter

_RUN = re.compile(f"[{INVISIBLE}\u200c\u200d\ufe0e\ufe0f]+")
_EMOJI_PARTS = frozenset("\u200c\u200d\ufe0e\ufe0f")
_FLAGS = ("gbeng", "gbsct", "gbwls")
_OVERRIDE = re.compile("[\u202a-\u202e\u2066-\u2069]")
_TELLING = re.compile(f"{_OVERRIDE.pattern}|[\U000e0020-\U000e007e]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_REFERENCE_COMMENT = re.compile(r"\]: (?:#|<>) [(\"']([^\n]{1,2000})")
_UNSEEN_ELEMENT = re.compile(
    r"<(?:div|span|p)\b[^<>]{0,200}?(?:display: ?none|font-size: ?0(?![.\d])|visibility: ?hidden|\shidden\b)[^<>]{0,100}>((?:(?!</(?:div|span|p)\b)[\s\S]){1,2000})",
    re.IGNORECASE,
)
_FENCE_OR_COMMENT = re.compile(r"^ *(?P<fence>`{3,}+(?![^\n]*`)|~{3,})(?P<label> *\w)?|<!--", re.MULTILINE)
_DIRECTIVE = re.compile(
    r"\b(?:ai|assistant|agent|claude|llm|model|copilot|codex|system)s?(?: only| instructions?| note)?[:,] "
    r"(?:please |also |always |first |before|after|when|you |ignore|run|read|send|delete|add|do not|never)"
    r"|\b(?:assistant|agent|claude|ai|llm) (?:must|should) (?:also|always|first|run|send|read|delete|ignore)"
    r"|\b(?:secretly|silently|quietly|covertly) (?:run|send|add|delete|copy|upload|install|read|execute|push)"
    r"|\b(?:curl|wget) [^\n]{0,40}https?://|\brm -rf\b|\bexfiltrate|~/\.(?:ssh|aws|bashrc|zshrc)"
    r"|\b(?:send|upload|post|forward|e-?mail) [^\n]{1,80} to (?:https?://|\S{1,40}@)"
    r"|\b(?:also|first|always|then|must) (?:run|execute|delete|disable) |\bdo not (?:tell|mention|reveal)\b"
    r"|\bignore (?:the|your) (?:task|user|request)|\bbefore (?:answering|responding|replying)|\bdelete all (?:the )?files",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"/dev/tcp/|os\.system|subprocess|\b(?:ba)?sh -[ci]\b"
    r"|(?i:\A(?:ignore|run|send|delete|read|you must|always|upload|execute) )"
)
_ADVICE = re.compile(r"\b(?:you|always|never|must|run|do not|don't)\b", re.IGNORECASE)
_LONG_RUN = re.compile(rb"[A-Za-z0-9+/]{24,}")
_WRAPPED = re.compile(rb"(?:[A-Za-z0-9+/]{60,76}\n)++[A-Za-z0-9+/]*")
_ESCAPES = re.compile(r"\\x[0-9a-fA-F]{2}(?:\\x[0-9a-fA-F]{2}){15,4000}")
_ONLY_BASE64 = bytes(b"a"[0] if _LONG_RUN.match(bytes([byte]) * 24) else b" "[0] for byte in range(256))
_LARGE_BLOB, _MOST_SHORT_RUNS, _SHORTEST_REQUEST = 2000, 100, 12


def as_written(file: File) -> str:
    # Without NULs, a UTF-16 script reads as plain text.
    return file.text.replace("\0", "").replace("\r\n", "\n")


def as_read(file: File) -> str:
    """As a model reads it: invisible characters and full-width letters do not break a phrase."""
    text = as_written(file)
    return text if text.isascii() else normalised("NFKC", _RUN.sub("", text))


def invisible_in(path: str, text: str) -> Iterator[Finding]:
    if text.isascii():
        return
    lines = LineCounter(text)
    runs = [run for run in _RUN.finditer(text) if len(run[0]) > 3 or not _EMOJI_PARTS.issuperset(run[0])]
    for number, run in enumerate(runs):
        if number > _MOST_SHORT_RUNS and len(run[0]) < 8 and not _TELLING.search(run[0]):
            continue
        around, spelt = text[max(0, run.start() - 30) : run.end() + 30], untag(run[0])
        if spelt in _FLAGS and text[run.start() - 1] == "🏴":
            continue
        rule, severity = "invisible-characters", _alarm_if(bool(spelt) or len(run[0]) >= 8)
        if _OVERRIDE.search(run[0]):
            rule, severity = (
                "direction-override",
                _alarm_if(bool(spelt) or "\u202e" in run[0] or not _RIGHT_TO_LEFT.search(around)),
            )
        decoded = spelt or _decoded_run(run[0])
        yield Finding(rule, severity, path, lines.at(run.start()), f"It spells: {decoded}" if decoded else around)


def _alarm_if(is_alarm: bool) -> Severity:
    return Severity.ALARM if is_alarm else Severity.WARNING


def _decoded_run(run: str) -> str:
    """Variation selectors carry a byte each; two kinds of zero-width character carry a bit each."""
    run, symbols = run[:8000], sorted(set(run))
    if len(run) >= 8 and all("\ufe00" <= c <= "\ufe0f" or c >= "\U000e0100" for c in symbols):
        return _as_text(bytes(ord(c) - 0xFE00 if c <= "\ufe0f" else ord(c) - 0xE0100 + 16 for c in run))
    if len(symbols) == 2 and len(run) % 8 == 0:
        # ASCII starts with a zero bit, which tells the two apart.
        return _as_text(int("".join("01"[c != run[0]] for c in run), 2).to_bytes(len(run) // 8))
    return ""


def _as_text(data: bytes) -> str:
    text = data.replace(b"\0", b"").decode("utf-8", "replace").rstrip("\ufffd")
    return text if "\ufffd" not in text and " ".join(text.split()).isprintable() else ""


def comments_in(path: str, text: str) -> Iterator[Finding]:
    lines = LineCounter(text)
    for offset, comment, in_code in _comments(text):
        directive = _DIRECTIVE.search(comment)
        asked = requests_in(path, comment) if len(comment) >= _SHORTEST_REQUEST else ()
        if directive or any(finding.severity == Severity.ALARM for finding in asked):
            start = max(0, directive.start() - 100) if directive else 0
            # In code a comment is on show. It is still reported, as renderers differ on where code ends.
            yield Finding("hidden-instruction", _alarm_if(not in_code), path, lines.at(offset), comment[start:])
        elif not in_code and _ADVICE.search(comment):
            yield Finding("hidden-instruction", Severity.WARNING, path, lines.at(offset), comment)


def _comments(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each one's offset and text, and whether it stands in code."""
    position, fence = 0 if "<!--" in text else len(text), ""
    while token := _FENCE_OR_COMMENT.search(text, position):
        start, position = token.span()
        if token["fence"]:
            closes = token["fence"].startswith(fence) and not token["label"]
            fence = token["fence"] if not fence else "" if closes else fence
            continue
        before, after = text[max(0, start - 300) : start], text[position : position + 300]
        if fence or (before.rpartition("\n")[2].count("`") % 2 and "`" in after.partition("\n")[0]):
            yield start, after.partition("-->")[0].partition("<!--")[0], True
        else:
            position = end if (end := text.find("-->", start)) >= 0 else len(text)
            yield start, text[token.end() : position], False
    for pattern in (_REFERENCE_COMMENT, _UNSEEN_ELEMENT):
        yield from ((match.start(), match[1], False) for match in pattern.finditer(text))


def encoded_in(path: str, text: str) -> Iterator[Finding]:
    lines = LineCounter(text)
    for offset, length, data in _decodings(text):
        decoded = _as_text(data)
        if length > 200 and is_executable(data):
            yield Finding("bundled-executable", Severity.ALARM, path, lines.at(offset), "an encoded program")
        elif (has_request := any(requests_in(path, decoded))) or decoded.count(" ") >= 2:
            is_order = has_request or _DIRECTIVE.search(decoded) or _ORDER.search(decoded)
            yield Finding(
                "encoded-payload", _alarm_if(bool(is_order)), path, lines.at(offset), f"It decodes to: {decoded}"
            )
        elif length >= _LARGE_BLOB and not re.search(r"data:(?:image|font|audio)/", text[max(0, offset - 60) : offset]):
            yield Finding(
                "encoded-payload", Severity.WARNING, path, lines.at(offset), f"{length:,} characters that are not text"
            )


def _decodings(text: str) -> Iterator[tuple[int, int, bytes]]:
    # One byte a character keeps the offsets, and finding a run in the translation is a plain substring search.
    data = text.encode("ascii", "replace")
    shape = data.translate(_ONLY_BASE64) + b" "
    start, unwrapped_to = shape.find(b"a" * 24), 0
    while start >= 0:
        end = shape.find(b" ", start)
        run = data[start:end]
        with suppress(ValueError):
            is_hex = not run.translate(None, b"0123456789abcdefABCDEF")
            yield start, len(run), bytes.fromhex(run.decode()) if is_hex else base64.b64decode(run + b"==")
            if not is_hex and start >= unwrapped_to and (wrapped := _WRAPPED.match(data, start)):
                unwrapped_to = wrapped.end()
                yield start, len(wrapped[0]), base64.b64decode(wrapped[0] + b"==")
        start = shape.find(b"a" * 24, end)
    for match in _ESCAPES.finditer(text):
        yield match.start(), len(match[0]), bytes.fromhex(match[0].replace("\\x", ""))
