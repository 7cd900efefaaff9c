"""Collections: named sets of entries. They are a convenience, not access control."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from skilldesk.errors import SkilldeskError
from skilldesk.skills.names import is_slug
from skilldesk.skills.routed_entry import RoutedEntry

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
    """Returns those in these collections or with these slugs, and all that they need. Naming neither gives all."""
    if not collections and not slugs:
        return list(entries)
    by_name = {entry.name: entry for entry in entries}
    wanted = set(collections)
    named = [entry.name for entry in by_name.values() if entry.slug in slugs or wanted & set(entry.collections)]
    chosen = with_needs(named, {name: entry.needs for name, entry in by_name.items()})
    return [entry for entry in by_name.values() if entry.name in chosen]


def with_needs(names: Iterable[str], needs: Mapping[str, Iterable[str]]) -> set[str]:
    pending = list(names)
    chosen = set()
    while pending:
        name = pending.pop()
        if name not in chosen:
            chosen.add(name)
            pending += needs.get(name, ())
    return chosen
