"""Rows from JSON Lines, JSON and CSV files, as editors and spreadsheets save them."""

import csv
import io
import json
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skilldesk.errors import SkilldeskError
from skilldesk.text.display import Json, storable

_LINES_ABOVE_HEADER = 20
_OPEN_LINE = re.compile(r"[^\n]*[{\[][ \t]*\n")
# What a table pasted from a chat or from Markdown starts and ends with.
_FENCE = re.compile(r"\A```\w*$|^```(?=\s*\Z)", re.MULTILINE)


@dataclass(frozen=True)
class FileRow:
    place: str
    values: dict[str, Json]
    is_json: bool = False

    def error(self, problem: str) -> SkilldeskError:
        return SkilldeskError(f"{self.place}: {problem.rstrip('.')}. Nothing was taken from the file.")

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
        """A JSON list, or a cell that holds one or has its items between separators."""
        value: Any = self.values.get(key)
        if not isinstance(value, list):
            cell = self.text(key)
            try:
                value = json.loads(cell) if cell.startswith("[") else re.split(f"[{separators}]", cell)
            except ValueError:
                raise self.error(f'"{key}" starts as a JSON list but is not one') from None
        if not all(isinstance(item, str | int) for item in value):
            raise self.error(f'"{key}" must be a list of text')
        return [text for item in value if (text := storable(str(item)).strip())]


def read_rows(path: Path, columns: Collection[str], most_bytes: int) -> list[FileRow]:
    """Every row, with keys in lower case. `columns` are those that a CSV header must have."""
    label = "standard input" if str(path) == "-" else str(path)
    too_large = SkilldeskError(f"{label} is larger than limits.table_bytes ({most_bytes:,}). Split it.")
    try:
        if str(path) != "-" and path.stat().st_size > most_bytes:
            raise too_large
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(most_bytes + 1)
        if len(data) > most_bytes:
            raise too_large
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise SkilldeskError(f"{label} is a workbook or an archive. Save it as CSV (UTF-8).")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise SkilldeskError(f"Cannot read {label}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SkilldeskError(f"{label}, line {line}: the encoding is not UTF-8. Save it as UTF-8.") from None
    if "\0" in text[:200]:
        raise SkilldeskError(f"{label}: the encoding is not UTF-8. Save it as UTF-8 text.")
    text = _FENCE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or (
        path.suffix.lower() not in (".csv", ".tsv") and text.lstrip()[:1] in ("{", "[", "")
    )
    rows = []
    for line, values in _json_rows(text, label) if is_json else _csv_rows(text, label, columns):
        if not isinstance(values, dict):
            raise FileRow(f"{label}, line {line}", {}).error("each row must be a JSON object")
        rows.append(FileRow(f"{label}, line {line}", {_column(key): value for key, value in values.items()}, is_json))
    return rows


def _column(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())


def _json_rows(text: str, label: str) -> Iterator[tuple[int, Any]]:
    """JSON Lines and JSON are both a run of JSON values; lists among them give their items."""
    decoder = json.JSONDecoder()
    space = re.compile(r"[\s\ufeff]*")
    position, line, counted_to = 0, 1, 0

    def after_space(start: int) -> int:
        return match.end() if (match := space.match(text, start)) else start

    def line_at(offset: int) -> int:
        nonlocal line, counted_to
        line, counted_to = line + text.count("\n", counted_to, offset), offset
        return line

    while (position := after_space(position)) < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            is_whole_file = text[position] == "[" or _OPEN_LINE.match(text, position)
            bad_line = getattr(error, "lineno", 1) if is_whole_file else line_at(position)
            problem = getattr(error, "msg", "it nests too deeply or holds too long a number")
            raise FileRow(f"{label}, line {bad_line}", {}).error(f"not valid JSON ({problem})") from None
        key, items = _wrapped_list(value)
        if items is None:
            yield line_at(position), value
        else:
            openings = re.compile(rf'"{key}"\s*:\s*\[' if key else r"\[").finditer(text, position, end)
            # The same key may come earlier, inside another value. A bare list needs no second reading.
            opening = next(
                (at for at in openings if not key or decoder.raw_decode(text, at.end() - 1)[0] == items), None
            )
            cursor = opening.end() if opening else position
            for item in items:
                cursor = after_space(cursor)
                yield line_at(cursor), {"kind": "mcp-tool"} | item if _is_tool(key, item) else item
                if opening:
                    cursor = after_space(decoder.raw_decode(text, cursor)[1]) + 1
        position = end


def _is_tool(key: str, item: Json) -> bool:
    return isinstance(item, dict) and (key == "tools" or "inputSchema" in item)


def _wrapped_list(value: Any) -> tuple[str, list[Any] | None]:
    if isinstance(value, list):
        return "", value
    if isinstance(value, dict):
        could_be_a_row = bool({"description", "task"} & value.keys())
        value = value["result"] if isinstance(value.get("result"), dict) and not could_be_a_row else value
        for key in ("tools", "skills", "entries", "cases"):
            # A subagent's row may list its tools, or its skills by name.
            items = value.get(key)
            if isinstance(items, list) and (
                not could_be_a_row or (key != "tools" and items and type(items[0]) is dict)
            ):
                return key, items
    return "", None


def _csv_rows(text: str, label: str, columns: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    lines = text.split("\n", _LINES_ABOVE_HEADER)
    csv.field_size_limit(max(len(text), 2**17))
    headers = (
        (number, delimiter, cells)
        for number, line in enumerate(lines[:_LINES_ABOVE_HEADER])
        for delimiter in ",;\t|"
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if set(columns) <= {_column(cell) for cell in cells}
    )
    above, delimiter, cells = next(headers, (0, "", []))
    if not cells:
        raise SkilldeskError(f"{label} has no header row with {' and '.join(columns)}. Add one.")
    header = [_column(cell) for cell in cells]
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise FileRow(f"{label}, line {above + 1}", {}).error(f'the column "{repeated}" appears twice')
    body = io.StringIO("\n".join(lines[above + 1 :]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error(f"it has more cells than the header; quote text that holds {delimiter!r}")
            if any(cell.strip() for cell in cells) and [_column(cell) for cell in cells] != header:
                yield line, dict(zip(header, cells + [""] * len(header), strict=False))
            line = above + 2 + reader.line_num
    except csv.Error as error:
        raise FileRow(f"{label}, line {line}", {}).error(f"not valid CSV ({error})") from None
