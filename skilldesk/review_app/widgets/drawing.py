"""The only way in which other people's text reaches a page: the escaped macros in static/*.html.

Streamlit reads labels, captions and messages as Markdown, which can fetch images and draw badges, so those take
only our own words, numbers and slugs.
"""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TypeVar

import streamlit as st
from jinja2 import Environment, PackageLoader
from streamlit.delta_generator import DeltaGenerator

from skilldesk.queue.scores import age_in_words
from skilldesk.review_app.address import Link, here, number_parameter, parameter, to
from skilldesk.skills.names import slugify
from skilldesk.text.display import counted, visible
from skilldesk.text.secrets import masked

T = TypeVar("T")
Cell = str | float | Link | None
# Each heading, with the field that it shows or a function that gives its cell.
Columns = Mapping[str, str | Callable[[T], Cell]]


def plain(text: str) -> str:
    """Masks the text's secrets and spells out its invisible characters."""
    return visible(masked(text))


def _plain_if_text(value: object) -> object:
    # A macro's own output is a subclass of str, and is left alone.
    return plain(value) if type(value) is str else value


def _short_source(location: str) -> str:
    if location.startswith("/"):
        return "…/" + "/".join(location.split("/")[-2:])
    return location


_templates = Environment(
    loader=PackageLoader("skilldesk.review_app", "static"), autoescape=True, finalize=_plain_if_text, trim_blocks=True
)
_templates.filters |= {"age": age_in_words, "counted": counted, "short_source": _short_source}
_templates.globals |= {"to": to, "here": here}
_MACROS = ChainMap(*(vars(_templates.get_template(file).module) for file in _templates.list_templates(["html"])))


def draw(macro: str, *values: object) -> None:
    st.html(f"<div class='desk'>{_MACROS[macro](*values)}</div>")


def open_tab(views: Mapping[str, T], name: str, address: Callable[..., str]) -> T:
    """Draws a tab for each title, and returns the view of the one that the parameter `name` chooses."""
    titles = {slugify(title): title for title in views}
    chosen = titles.get(parameter(name), next(iter(views)))
    draw("tabs", [Link(title, address(**{name: slug}), is_current=title == chosen) for slug, title in titles.items()])
    return views[chosen]


def page_start(position: int, size: int) -> int:
    """Returns the position of the first row on the page that holds this one."""
    return position // size * size


def requested_start(name: str, size: int, total: int) -> int:
    """Returns the position of the first row on the page that the parameter `name` asks for."""
    return page_start(min(number_parameter(name), max(0, total - 1)), size)


def start_around(chosen: int, name: str, size: int, total: int) -> int:
    """The same, or the page of the chosen row if none is asked for. It counts from 1, since an address drops a 0."""
    position = min(number_parameter(name), total) - 1 if parameter(name) else chosen
    return page_start(max(position, 0), size)


def draw_pager(start: int, size: int, total: int, address: Callable[[int], str]) -> None:
    """`address` takes the position of the first row to show."""
    if total > size:
        end = min(start + size, total)
        before = address(start - size) if start else ""
        after = address(end) if end < total else ""
        draw("pager", start + 1, end, total, before, after)


def _cells(rows: Sequence[T], columns: Columns[T]) -> list[list[Cell]]:
    readers = [attrgetter(cell) if isinstance(cell, str) else cell for cell in columns.values()]
    return [[read(row) for read in readers] for row in rows]


def table(rows: Sequence[T], columns: Columns[T], size: int = 25) -> None:
    """Draws `size` rows at a time. Tables on one page need different first headings."""
    name = f"from-{slugify(next(iter(columns)))}"
    start = requested_start(name, size, len(rows))
    draw("table", columns, _cells(rows[start : start + size], columns))
    draw_pager(start, size, len(rows), lambda first: here(**{name: first}))


def chosen_row(rows: Sequence[T], columns: Columns[T], identity: str, size: int = 12) -> T | None:
    """Draws a table, and returns the row whose field `identity` the address names. Once that has gone, none is."""
    identities = [str(getattr(row, identity)) for row in rows]
    position = identities.index(parameter(identity)) if parameter(identity) in identities else -1
    if position < 0:
        # A later record could get the same number.
        st.query_params.pop(identity, None)
    pager = f"from-{identity}"
    start = start_around(position, pager, size, len(rows))
    choices = [here(**{identity: name, pager: ""}) for name in identities[start : start + size]]
    draw("table", columns, _cells(rows[start : start + size], columns), choices, position - start)
    draw_pager(start, size, len(rows), lambda first: here(**{identity: "", pager: str(first + 1)}))
    return rows[position] if start <= position < start + size else None


def chosen_panel() -> DeltaGenerator:
    """Holds what is about the chosen row. static/links.js scrolls to it."""
    return st.container(key="chosen")
