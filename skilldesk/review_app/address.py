"""What is searched, selected or open lives in the address, so that Back, a reload and a shared link all work.

Pages change it with plain links, which static/links.js follows without loading the app again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import streamlit as st


@dataclass(frozen=True)
class Link:
    text: str
    href: str = ""
    # The key that follows it.
    key: str = ""
    tone: str = ""
    is_current: bool = False


@dataclass(frozen=True)
class Fact:
    """A row of a card: a label, then words, links or both."""

    label: str
    text: str = ""
    links: Sequence[Link] = ()


def asked(name: str) -> str:
    return st.query_params.get(name, "")


def asked_number(name: str) -> int:
    """0 unless it is one."""
    return int(text) if (text := asked(name)).isdecimal() and len(text) < 10 else 0


def to(page: str, **parameters: str | int) -> str:
    """A link to a page, by its title. Empty parameters are left out."""
    return (
        f"./{'' if page == 'Review' else page.lower()}{_query({name: [value] for name, value in parameters.items()})}"
    )


def here(**changes: str | int) -> str:
    """A link to this page as it is now, but for these parameters."""
    kept: dict[str, list[str | int]] = {name: [*st.query_params.get_all(name)] for name in st.query_params}
    return _query(kept | {name: [value] for name, value in changes.items()}) or "?"


def _query(parameters: dict[str, list[str | int]]) -> str:
    pairs = [(name, value) for name, values in parameters.items() for value in values if value]
    return f"?{urlencode(pairs, errors='replace')}" if pairs else ""
