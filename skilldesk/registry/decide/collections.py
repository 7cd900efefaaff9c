"""Decisions on collections."""

from collections.abc import Collection, Mapping

from sqlmodel import select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.registry.collections import collection_names
from skilldesk.registry.decide.journal import deciding
from skilldesk.registry.decide.register import entry_as_seen
from skilldesk.registry.people import Person
from skilldesk.skills.collections import collection_name, known_names
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, Entry
from skilldesk.store.vocabulary import Action


def add_to_collection(
    desk: Desk, person: Person, name: str, seen: Mapping[str, str], reason: str = ""
) -> list[Decision]:
    """A new name makes the collection. `seen` maps each entry's name to the digest that the person saw."""
    name = collection_name(name)
    if not seen:
        raise SkilldeskError("Choose at least one entry.")
    with deciding(desk, person, reason) as journal:
        journal.set_collection(name, exists=True)
        for member, digest in seen.items():
            entry = entry_as_seen(journal, member, digest)
            journal.regroup(entry, [*entry.collections, name])
        if journal.is_blank:
            raise SkilldeskError(f"That would change nothing: {name} already holds {', '.join(seen)}.")
        journal.record(Action.COLLECTION_ADD, name)
    return journal.decisions


def remove_from_collection(
    desk: Desk, person: Person, name: str, members: Collection[str], reason: str = "", *, whole: bool = False
) -> list[Decision]:
    """With `whole`, the collection goes too, provided that `members` is all that it holds. Entries stay admitted."""
    with deciding(desk, person, reason) as journal:
        (name,) = known_names([name], collection_names(journal.session))
        held = {entry.name: entry for entry in journal.session.exec(select(Entry)) if name in entry.collections}
        if strangers := set(members) - held.keys():
            raise SkilldeskError(f"{min(strangers)} is not in {name}. Nothing was changed.")
        if whole and held.keys() - set(members):
            raise Conflict(f"Conflict: {name} has gained entries since you saw it. Nothing was changed.")
        for member in members:
            journal.regroup(held[member], set(held[member].collections) - {name})
        journal.set_collection(name, exists=not whole)
        if journal.is_blank:
            raise SkilldeskError("Choose at least one entry.")
        journal.record(Action.COLLECTION_REMOVE, name)
    return journal.decisions
