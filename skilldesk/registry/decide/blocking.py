"""Decisions on sources and their owners."""

from sqlalchemy import func
from sqlmodel import col

from skilldesk.errors import Conflict
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.people import Person
from skilldesk.registry.undoing import standing_of
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.tables import OWNER_PREFIX, Decision, Source
from skilldesk.store.vocabulary import Action, SourceKind, Standing


def block(desk: Desk, person: Person, target: int | str, reason: str = "", *, blocked: bool = True) -> list[Decision]:
    """Block or unblock a source, by id, or a GitHub owner, by name. What was admitted from it stays."""
    with deciding(desk, person, reason) as journal:
        session = journal.session
        if isinstance(target, str):
            name = target.lower()
            key = OWNER_PREFIX + name
            is_owned = func.lower(Source.location).startswith(f"{name}/", autoescape=True)
            sources = find_all(session, Source, is_owned, kind=SourceKind.GITHUB)
        else:
            source = session.get_one(Source, target)
            name = source.location
            key = str(target)
            is_at_a_ref = col(Source.key).startswith(f"{source.key}#", autoescape=True)
            sources = [source, *find_all(session, Source, is_at_a_ref, Source.kind != SourceKind.FOLDER)]
        if (standing_of(session, key) == Standing.BLOCKED) == blocked:
            raise Conflict(f"{name} is {'already' if blocked else 'not'} blocked.")
        if isinstance(target, str):
            journal.set_standing(key, Standing.BLOCKED if blocked else "")
        _set_standings(journal, [str(source.id) for source in sources if source.is_blocked != blocked], blocked)
        journal.record(Action.BLOCK if blocked else Action.UNBLOCK, name)
    return journal.decisions


def _set_standings(journal: Journal, keys: list[str], blocked: bool) -> None:
    """An unblocked source gets back the standing that it had. One that had none was discovered while blocked."""
    blocks = [] if blocked else find_all(journal.session, Decision, action=Action.BLOCK)
    earlier = {key: before for decision in blocks for key, (before, _) in decision.sources.items()}
    for key in keys:
        journal.set_standing(key, Standing.BLOCKED if blocked else earlier.get(key, Standing.DISCOVERED))
