"""The only way in which other people's text reaches a page: the escaped macros in static/*.html.

Streamlit reads labels, captions and messages as Markdown, which can fetch images and draw badges, so those take
only our own words, numbers and slugs.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TypeVar

import streamlit as st
from jinja2 import Environment, PackageLoader

from skilldesk.queue.scores import age_in_words
from skilldesk.review_app.address import Link, asked, asked_number, here, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.skills.names import slugify
from skilldesk.text.display import counted, visible
from skilldesk.text.secrets import masked

T = TypeVar("T")
Cell = str | float | Link | None
# Each heading, with the field that it shows or a function that gives its cell.
Columns = Mapping[str, str | Callable[[T], Cell]]


def plain(text: str) -> str:
    return visible(masked(text))


def _inert(value: T) -> T | str:
    return plain(str(value)) if type(value) is str else value


def _short_source(location: str) -> str:
    return "…/" + "/".join(location.split("/")[-2:]) if location.startswith("/") else location


_templates = Environment(
    loader=PackageLoader("skilldesk.review_app", "static"), autoescape=True, finalize=_inert, trim_blocks=True
)
_templates.filters |= {"age": age_in_words, "counted": counted, "short_source": _short_source}
_templates.globals |= {"to": to, "here": here}
_MACROS = {
    name: macro
    for file in _templates.list_templates(["html"])
    for name, macro in vars(_templates.get_template(file).module).items()
}


def draw(macro: str, *values: object) -> None:
    st.html(f"<div class='desk'>{_MACROS[macro](*values)}</div>")


def tabs(viewer: Viewer, views: Mapping[str, Callable[[Viewer], None]]) -> None:
    """Only the open one is worked out."""
    slugs = {slugify(title): title for title in views}
    chosen = slugs.get(asked("tab"), next(iter(views)))
    draw("tabs", [Link(title, f"?tab={slug}", is_current=title == chosen) for slug, title in slugs.items()])
    with st.container():
        views[chosen](viewer)


def cells_of(rows: Sequence[T], columns: Columns[T]) -> list[list[Cell]]:
    readers = [attrgetter(cell) if isinstance(cell, str) else cell for cell in columns.values()]
    return [[read(row) for read in readers] for row in rows]


def draw_pager(start: int, size: int, total: int, link: Callable[[int], str]) -> None:
    """`link` takes the position of the first row to show."""
    if total > size:
        before, after = link(start - size) if start else "", link(start + size) if start + size < total else ""
        draw("pager", start + 1, min(start + size, total), total, before, after)


def paged(total: int, size: int, parameter: str = "from") -> int:
    """The position of the first row that the address asks for."""
    return min(asked_number(parameter), max(0, total - 1)) // size * size


def table(rows: Sequence[T], columns: Columns[T], most_rows: int = 25) -> None:
    parameter = f"from-{slugify(next(iter(columns)))}"
    start = paged(len(rows), most_rows, parameter)
    draw("table", list(columns), cells_of(rows[start : start + most_rows], columns))
    draw_pager(start, most_rows, len(rows), lambda first: here(**{parameter: first}))


def chosen_row(rows: Sequence[T], columns: Columns[T], identity: str, most_rows: int = 12) -> T:
    """A table with one row marked: the one whose field `identity` the address names, or else the first."""
    identities = [str(getattr(row, identity)) for row in rows]
    position = identities.index(asked(identity)) if asked(identity) in identities else 0
    start = position // most_rows * most_rows
    links = [here(**{identity: value}) for value in identities[start : start + most_rows]]
    draw("table", list(columns), cells_of(rows[start : start + most_rows], columns), links, position - start)
    draw_pager(start, most_rows, len(rows), lambda first: here(**{identity: identities[first]}))
    return rows[position]
