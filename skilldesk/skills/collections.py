"""Collections: named sets of entries. They are a convenience, not access control."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from skilldesk.errors import SkilldeskError
from skilldesk.skills.entry import RoutedEntry
from skilldesk.skills.names import is_slug

T = TypeVar("T", bound=RoutedEntry)
# A plugin's name holds the export's and the collection's.
LONGEST_NAME = 40


def collection_name(typed: str) -> str:
    """`Data Science` and `data_science` are both data-science."""
    name = "-".join(typed.lower().replace("_", " ").split())
    if not is_slug(name) or len(name) > LONGEST_NAME:
        raise SkilldeskError(
            f"{typed[:60]!r} cannot name a collection. Use up to {LONGEST_NAME} letters a to z, digits and hyphens."
        )
    return name


def known_names(typed: Iterable[str], known: Collection[str]) -> list[str]:
    names = sorted({collection_name(name) for name in typed})
    if unknown := [name for name in names if name not in known]:
        others = f"There is {', '.join(sorted(known))}." if known else "The register has none."
        raise SkilldeskError(f"There is no collection {unknown[0]}. {others}")
    return names


def within(entries: Iterable[T], collections: Collection[str], slugs: Collection[str] = ()) -> list[T]:
    """Those in these collections, those with these slugs, and all that they need. With neither named, every entry."""
    wanted, by_name = set(collections), {entry.name: entry for entry in entries}
    if not wanted and not slugs:
        return list(by_name.values())
    pending = [name for name, e in by_name.items() if e.slug in slugs or not wanted.isdisjoint(e.collections)]
    chosen = set(pending)
    while pending:
        needs = {name for name in by_name[pending.pop()].needs if name in by_name and name not in chosen}
        chosen |= needs
        pending += needs
    return [entry for name, entry in by_name.items() if name in chosen]
