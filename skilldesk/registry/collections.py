"""Reading the collections."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlmodel import Session, select

from skilldesk.skills.collections import known_names
from skilldesk.store.database import Database
from skilldesk.store.tables import CollectionName, Entry


@dataclass(frozen=True)
class CollectionRow:
    name: str
    entries: list[str]


def collection_names(session: Session) -> list[str]:
    return sorted(session.exec(select(CollectionName.name)))


def merged_collections(before: Iterable[str], after: Iterable[str], current: Iterable[str]) -> set[str]:
    """Apply the change from `before` to `after` to an entry's collections, and keep what has changed since."""
    joined = set(after) - set(before)
    left = set(before) - set(after)
    return (set(current) | joined) - left


def checked_collections(db: Database, typed: Iterable[str]) -> list[str]:
    with db.read() as session:
        return known_names(typed, collection_names(session))


def list_collections(db: Database) -> list[CollectionRow]:
    with db.read() as session:
        entries = session.exec(select(Entry.name, Entry.collections).order_by(Entry.name)).all()
        names = collection_names(session)
    return [CollectionRow(name, [entry for entry, own in entries if name in own]) for name in names]
