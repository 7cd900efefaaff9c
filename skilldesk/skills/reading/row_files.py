"""Rows from JSON Lines, JSON and CSV files, as editors and spreadsheets save them."""

import csv
import io
import json
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

from skilldesk.errors import SkilldeskError
from skilldesk.text.display import Json, storable
from skilldesk.text.lines import LineCounter, with_line_feeds

_MOST_LINES_ABOVE_HEADER = 20
_SPACE = re.compile(r"[\s\ufeff]*")
_OPEN_LINE = re.compile(r"[^\n]*[{\[][ \t]*\n")
# What a table pasted from a chat or from Markdown starts and ends with.
_FENCE = re.compile(r"\A```\w*$|^```(?=\s*\Z)", re.MULTILINE)
_decode_json = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class FileRow:
    place: str
    values: dict[str, Json]
    is_json: bool = False

    def error(self, problem: str) -> SkilldeskError:
        return _error_at(self.place, problem)

    def text(self, key: str, *, required: bool = False) -> str:
        value = self.values.get(key)
        if isinstance(value, dict | list | bool):
            raise self.error(f'"{key}" must be text')
        text = "" if value is None else storable(str(value)).replace("\r\n", "\n").strip()
        if required and not text:
            raise self.error(f'"{key}" is missing or empty')
        return text

    def flag(self, key: str) -> bool:
        value = str(self.values.get(key) or "").strip().lower()
        if value not in ("true", "yes", "1", "false", "no", "0", ""):
            raise self.error(f'"{key}" must be true or false')
        return value in ("true", "yes", "1")

    def texts(self, key: str, separators: str = ";|,\n") -> list[str]:
        """Reads a JSON list, or a cell that holds one or has its items between separators."""
        value: Any = self.values.get(key)
        if not isinstance(value, list):
            cell = self.text(key)
            try:
                value = json.loads(cell) if cell.startswith("[") else re.split(f"[{separators}]", cell)
            except ValueError:
                raise self.error(f'"{key}" starts as a JSON list but is not one') from None
        if not all(isinstance(item, str | int) for item in value):
            raise self.error(f'"{key}" must be a list of text')
        texts = (storable(str(item)).strip() for item in value)
        return [text for text in texts if text]


def read_rows(path: Path, columns: Collection[str], most_bytes: int) -> list[FileRow]:
    """Returns every row, with keys in lower case. `columns` are those that a CSV header must have."""
    label = "standard input" if str(path) == "-" else str(path)
    text = _FENCE.sub("", _read_text(path, label, most_bytes))
    suffix = path.suffix.lower()
    looks_like_json = suffix not in (".csv", ".tsv") and text.lstrip()[:1] in ("{", "[", "")
    is_json = suffix in (".json", ".jsonl", ".ndjson") or looks_like_json
    rows = []
    for line, values in _json_rows(text, label) if is_json else _csv_rows(text, label, columns):
        place = f"{label}, line {line}"
        if not isinstance(values, dict):
            raise _error_at(place, "each row must be a JSON object")
        rows.append(FileRow(place, {_column(key): value for key, value in values.items()}, is_json))
    return rows


def _read_text(path: Path, label: str, most_bytes: int) -> str:
    too_large = SkilldeskError(f"{label} is larger than limits.table_bytes ({most_bytes:,}). Split it.")
    try:
        if str(path) != "-" and path.stat().st_size > most_bytes:
            raise too_large
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise SkilldeskError(f"Cannot read {label}: {error.strerror}. Check the path.") from None
    if len(data) > most_bytes:
        raise too_large
    try:
        return with_line_feeds(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SkilldeskError(
            f"{label}, line {line}: the encoding is not UTF-8. Save it as CSV (UTF-8), or as other UTF-8 text."
        ) from None


def _error_at(place: str, problem: str) -> SkilldeskError:
    return SkilldeskError(f"{place}: {problem.rstrip('.')}. Nothing was taken from the file.")


def _column(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())


def _json_rows(text: str, label: str) -> Iterator[tuple[int, Any]]:
    """JSON Lines and JSON are both a run of JSON values. A list among them gives its items, each with its line."""
    lines = LineCounter(text)
    position = _after_space(text, 0)
    while position < len(text):
        try:
            value, end = _decode_json(text, position)
        except (ValueError, RecursionError) as error:
            spans_lines = text[position] == "[" or _OPEN_LINE.match(text, position)
            line = getattr(error, "lineno", 1) if spans_lines else lines.at(position)
            problem = getattr(error, "msg", "it nests too deeply or holds too long a number")
            raise _error_at(f"{label}, line {line}", f"not valid JSON ({problem})") from None
        key, items = _wrapped_list(value)
        if items is None:
            yield lines.at(position), value
        else:
            for item, offset in zip(items, _item_offsets(text, position, end, key, items), strict=False):
                is_tool = isinstance(item, dict) and (key == "tools" or "inputSchema" in item)
                yield lines.at(offset), {"kind": "mcp-tool"} | item if is_tool else item
        position = _after_space(text, end)


def _after_space(text: str, start: int) -> int:
    return next(_SPACE.finditer(text, start)).end()


def _wrapped_list(value: Any) -> tuple[str, list[Any] | None]:
    """Returns the list of rows that a value is or holds, if any, with the key that it is under."""
    if isinstance(value, list):
        return "", value
    if not isinstance(value, dict):
        return "", None
    could_be_a_row = "description" in value or "task" in value
    if not could_be_a_row and isinstance(value.get("result"), dict):
        value = value["result"]
    for key in ("tools", "skills", "entries", "cases"):
        items = value.get(key)
        if not isinstance(items, list):
            continue
        # A subagent's row may list its tools, or its skills by name.
        if not could_be_a_row or (key != "tools" and items and isinstance(items[0], dict)):
            return key, items
    return "", None


def _item_offsets(text: str, start: int, end: int, key: str, items: list[Any]) -> Iterator[int]:
    """Yields where each item of a wrapped list starts, for as long as it is asked."""
    for opening in re.compile(rf'"{key}"\s*:\s*\[' if key else r"\[").finditer(text, start, end):
        # The same key may come earlier, inside another value. A bare list needs no second reading.
        if not key or _decode_json(text, opening.end() - 1)[0] == items:
            offset = _after_space(text, opening.end())
            while True:
                yield offset
                comma = _after_space(text, _decode_json(text, offset)[1])
                offset = _after_space(text, comma + 1)
    # The key is written with escapes.
    yield from repeat(start)


def _csv_rows(text: str, label: str, columns: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    lines = text.split("\n", _MOST_LINES_ABOVE_HEADER)
    csv.field_size_limit(max(len(text), 2**17))
    header_line, delimiter, header = _header(lines, label, columns)
    for name in header:
        if name and header.count(name) > 1:
            raise _error_at(f"{label}, line {header_line}", f'the column "{name}" appears twice')
    body = io.StringIO("\n".join(lines[header_line:]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                raise csv.Error(f"it has more cells than the header; quote text that holds {delimiter!r}")
            if any(map(str.strip, cells)) and list(map(_column, cells)) != header:
                yield line, dict(zip(header, cells + [""] * len(header), strict=False))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise _error_at(f"{label}, line {line}", f"not valid CSV ({error})") from None


def _header(lines: list[str], label: str, columns: Collection[str]) -> tuple[int, str, list[str]]:
    """Returns the number, delimiter and columns of the first line that names all these columns."""
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE_HEADER], 1):
        for delimiter in ",;\t|":
            header = list(map(_column, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))))
            if set(columns) <= set(header):
                return number, delimiter, header
    raise SkilldeskError(f"{label} has no header row with {' and '.join(columns)}. Add one.")
