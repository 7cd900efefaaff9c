"""Text and programs that a skill hides in base64 or hexadecimal."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from skilldesk.judge.rules.comments import DIRECTIVE
from skilldesk.judge.rules.formats import is_program
from skilldesk.judge.rules.invisible import printable_text
from skilldesk.judge.rules.rulebook import found
from skilldesk.judge.rules.wordings import requests_in
from skilldesk.skills.findings import Finding, Severity
from skilldesk.skills.needs.references import is_prose
from skilldesk.text.lines import LineCounter

_ORDER = re.compile(
    r"/dev/tcp/|os\.system|subprocess|\b(?:ba)?sh -[ci]\b"
    r"|(?i:\A(?:ignore|run|send|delete|read|you must|always|upload|execute) )"
)
_SENTENCE = re.compile(r"(?:[^\W\d_]+[,.]? ){5}")
_WRAPPED = re.compile(rb"(?:[A-Za-z0-9+/]{60,76}\n)++[A-Za-z0-9+/]*")
_ESCAPES = re.compile(r"\\x[0-9a-fA-F]{2}(?:\\x[0-9a-fA-F]{2}){15,4000}")
_MEDIA_ADDRESS = re.compile(r"data:(?:image|font|audio)/")
# Turns each character of base64 into "a" and every other into a space, so that runs are quick to find.
_AS_RUNS = re.sub(rb"[^ ]", b"a", re.sub(rb"[^A-Za-z0-9+/]", b" ", bytes(range(256))))
_LONG_RUN = re.compile(b"a" * 24 + b"a*")
# Both are in encoded characters.
_SMALLEST_PROGRAM = 200
_LARGE_BLOB = 2000


class _Decoding(NamedTuple):
    offset: int
    length: int
    data: bytes


def encoded_in(path: str, text: str) -> Iterator[Finding]:
    lines = LineCounter(text)
    for offset, length, data in _decodings(text):
        line = lines.at(offset)
        decoded = printable_text(data)
        has_request = any(requests_in(path, decoded))
        if length > _SMALLEST_PROGRAM and is_program(data):
            yield found("bundled-executable", path, line, "an encoded program")
        elif has_request or decoded.count(" ") >= 2:
            is_order = has_request or bool(DIRECTIVE.search(decoded) or _ORDER.search(decoded))
            finding = found("encoded-payload", path, line, f"It decodes to: {decoded}")
            if is_order:
                yield finding
            else:
                # Icons, signatures and a script's data are often encoded, but a page's sentences have no reason to be.
                is_hidden_prose = is_prose(path) and _SENTENCE.match(decoded)
                yield replace(finding, severity=Severity.WARNING if is_hidden_prose else Severity.INFO)
        elif length >= _LARGE_BLOB and not _MEDIA_ADDRESS.search(text, max(0, offset - 60), offset):
            yield found("encoded-payload", path, line, f"{length:,} characters that are not text", is_mild=True)


def _decodings(text: str) -> Iterator[_Decoding]:
    # One byte a character keeps the offsets.
    data = text.encode("ascii", "replace")
    unwrapped_to = 0
    for match in _LONG_RUN.finditer(data.translate(_AS_RUNS)):
        start = match.start()
        run = data[start : match.end()]
        with suppress(ValueError):
            if re.fullmatch(rb"[0-9a-fA-F]+", run):
                yield _Decoding(start, len(run), bytes.fromhex(run.decode()))
                continue
            yield _from_base64(start, run)
            if start >= unwrapped_to and (wrapped := _WRAPPED.match(data, start)):
                unwrapped_to = wrapped.end()
                yield _from_base64(start, wrapped[0])
    for escapes in _ESCAPES.finditer(text):
        yield _Decoding(escapes.start(), len(escapes[0]), bytes.fromhex(escapes[0].replace("\\x", "")))


def _from_base64(offset: int, run: bytes) -> _Decoding:
    return _Decoding(offset, len(run), base64.b64decode(run + b"=="))
