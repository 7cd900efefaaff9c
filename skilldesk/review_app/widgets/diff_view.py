"""A diff, with the changed words marked."""

import math

import streamlit as st

from skilldesk.review_app.widgets.colouring import with_changed_words
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.file_view import Line, lines_of

_LINES_A_PAGE = 400
# By a line's first character.
_TONES = {"+": "added", "-": "removed", "=": "file", "@": "soft"}


def draw_diff(text: str, key: str) -> None:
    lines = lines_of(text)
    pages = math.ceil(len(lines) / _LINES_A_PAGE)
    page = st.pagination(pages, key=f"page-{key}") if pages > 1 else 1
    _draw_lines(lines[(page - 1) * _LINES_A_PAGE : page * _LINES_A_PAGE])


def draw_unpaged_diff(text: str) -> None:
    """Draws every line at once, so that a dialog admits no line that was on another page."""
    if text:
        _draw_lines(lines_of(text))


def _draw_lines(lines: list[str]) -> None:
    marked = zip(lines, with_changed_words(lines), strict=True)
    draw("lines", [Line(None, pieces, _TONES.get(line[:1], "")) for line, pieces in marked])
