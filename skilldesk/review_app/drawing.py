"""The only ways in which other people's text reaches a page: escaped templates and table cells.

Streamlit reads labels, captions and messages as Markdown, which can fetch images and draw badges, so those take
only our own words, numbers and slugs.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import streamlit as st
from jinja2 import Environment, PackageLoader

from skilldesk.queue.scores import age_in_words
from skilldesk.skills.files import sha256
from skilldesk.skills.findings import Finding
from skilldesk.skills.secrets import masked
from skilldesk.skills.text import counted, visible

_ROWS_A_PAGE, _WIDEST_ROW = 1000, 2000
_ROW_PIXELS = 33
T = TypeVar("T")
# Each heading, with the field that it shows or a function that gives its cell.
Columns = Mapping[str, str | Callable[[T], str | float | None]]


def plain(text: str) -> str:
    return visible(masked(text))


def _inert(value: T) -> T | str:
    return plain(str(value)) if type(value) is str else value


_templates = Environment(
    loader=PackageLoader(__package__, "static"), autoescape=True, finalize=_inert, trim_blocks=True
)
_templates.filters |= {"age": age_in_words, "counted": counted}
_MACROS = _templates.get_template("macros.html").module


def draw(macro: str, *values: object) -> None:
    st.html(f"<div class='desk'>{getattr(_MACROS, macro)(*values)}</div>")


def table(rows: Sequence[T], columns: Columns[T], most_rows: int = 12, **options: Any) -> list[int]:
    """Returns the positions of the selected rows."""
    readers = {heading: attrgetter(cell) if isinstance(cell, str) else cell for heading, cell in columns.items()}
    cells = {heading: [_inert(read(row)) for row in rows] for heading, read in readers.items()}
    height = _ROW_PIXELS * (min(len(rows), most_rows) + 1) + 3
    drawn = st.dataframe(cells, hide_index=True, height=height, placeholder="", **options)
    return list(drawn.selection.rows) if "on_select" in options else []


def chosen_row(rows: Sequence[T], columns: Columns[T], identity: str, most_rows: int = 9, *, follow: bool = False) -> T:
    """A table with one row always selected. When the rows change that is the first, or with `follow` the same one."""
    identities, memory = [getattr(row, identity) for row in rows], f"chosen-{identity}"
    before = st.session_state.get(memory)
    start = identities.index(before) if follow and before in identities else 0
    # Streamlit keeps a selection by position, so the table must be a new one whenever its rows move.
    picked = table(
        rows,
        columns,
        most_rows,
        on_select="rerun",
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [start]}},
        key=sha256(ascii([*columns, *identities]).encode()),
    )
    position = next(iter(picked), start)
    st.session_state[memory] = identities[position]
    return rows[position]


def draw_lines(text: str, key: str, findings: Sequence[Finding] = (), *, is_diff: bool = False) -> None:
    """A file with each finding under its line, or a diff. A long one comes in pages, and none of it is cut."""
    rows, at_line = [], dict[int, list[Finding]]()
    for finding in findings:
        at_line.setdefault(finding.line, []).append(finding)
    for number, line in enumerate(masked(text).replace("\r\n", "\n").removesuffix("\n").split("\n"), 1):
        tone = {"+": "added", "-": "removed", "=": "file", "@": "soft"}.get(line[:1], "") if is_diff else ""
        for start in range(0, len(line) or 1, _WIDEST_ROW):
            here = [] if start else at_line.pop(number, [])
            rows.append(("" if is_diff or start else number, line[start : start + _WIDEST_ROW], tone, here))
    rows += [("", "", "", here) for here in at_line.values()]
    pages = -(-len(rows) // _ROWS_A_PAGE)
    page = st.pagination(pages, key=f"page-{key}") if pages > 1 else 1
    draw("lines", rows[(page - 1) * _ROWS_A_PAGE : page * _ROWS_A_PAGE])
