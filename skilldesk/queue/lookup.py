"""Finding the candidate that a person means by a number or a name."""

from collections.abc import Collection

from sqlalchemy import func
from sqlmodel import Session, col

from skilldesk.errors import SkilldeskError
from skilldesk.queue.copies.originals import originality, source_facts
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Candidate, Entry, Source
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.display import one_line, storable

_MOST_OFFERED = 5


def candidate_number(session: Session, text: str, states: Collection[State] = OPEN_STATES) -> int:
    """A name means a candidate in one of these states, if any has it. Exact copies are one choice: the original."""
    if text.isdecimal() and len(text) < 20:
        return int(text)
    name = storable(text).strip()
    has_name = (col(Candidate.name) == name) | (func.lower(Candidate.name) == name.lower())
    named = find_all(session, Candidate, has_name, Candidate.state != State.SUPERSEDED)
    found = [candidate for candidate in named if candidate.state in states] or named
    if not found:
        # An entry may have been admitted under another name.
        if renamed := find_all(session, Entry, Entry.name == name):
            return renamed[0].candidate_id
        raise SkilldeskError(f"There is no candidate named {one_line(name, 80)}. `skilldesk search` finds them.")
    sources = source_facts(session, {candidate.source_id for candidate in found})
    found.sort(key=lambda candidate: originality(candidate, sources))
    if len({candidate.digest for candidate in found}) == 1:
        return found[0].id
    offered = "; ".join(
        f"{candidate.id} from {session.get_one(Source, candidate.source_id).location} ({candidate.path})"
        for candidate in found[:_MOST_OFFERED]
    )
    if len(found) > _MOST_OFFERED:
        offered += f"; and {len(found) - _MOST_OFFERED:,} more"
    raise SkilldeskError(f"{len(found):,} candidates are named {found[0].name}. Give its number: {offered}.")
