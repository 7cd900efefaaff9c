"""Example requests to offer at an admission. Only those that a person was shown enter the register."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from sqlmodel import select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import details_of, get_candidate
from skilldesk.registry.cases import stored_cases
from skilldesk.registry.plan import Edits
from skilldesk.skills.evaluations import evaluated_requests
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.tables import Entry
from skilldesk.store.vocabulary import State
from skilldesk.text.display import one_line

# Few and short enough to read in a dialog.
_MOST_OFFERED, _LONGEST = 6, 400


def offered_examples(db: Database, candidate_id: int) -> list[str]:
    """The judge's and the publisher's in turn. None for a skill in the register, which keeps its own."""
    known = details_of(db, candidate_id)
    if known.entry or known.candidate.state == State.ADMITTED:
        return []
    judges = _readable(known.verdict.details.examples if known.verdict else [])
    publishers = _readable(evaluated_requests(content.files_of(db, known.candidate.digest), known.candidate.name))
    return list(dict.fromkeys(text for pair in zip_longest(judges, publishers) for text in pair if text))[
        :_MOST_OFFERED
    ]


def cases_for(db: Database, name: str) -> dict[int, str]:
    """Saved cases that expect it, by number. They are people's prompts, so none is taken unless it is picked."""
    own = [(number, case.task) for number, case in stored_cases(db).items() if name in case.expect]
    return dict(own[:_MOST_OFFERED])


def with_examples(db: Database, candidate_id: int, edits: Edits, picked_cases: Sequence[int]) -> Edits:
    """What is offered, unless the person has given or cleared the examples; and the cases that they picked."""
    examples = (offered_examples(db, candidate_id) or None) if edits.examples is None else edits.examples
    if picked_cases:
        cases = stored_cases(db)
        if unknown := [number for number in picked_cases if number not in cases]:
            raise SkilldeskError(f"There is no case {unknown[0]}. `skilldesk cases` lists them.")
        with db.read() as session:
            skill_id = get_candidate(session, candidate_id).skill_id
            entry = session.exec(select(Entry).where(Entry.skill_id == skill_id)).first()
        kept = (entry.examples if entry else []) if examples is None else examples
        examples = list(dict.fromkeys([*kept, *(cases[number].task for number in picked_cases)]))
    return replace(edits, examples=examples)


def _readable(texts: list[str]) -> list[str]:
    return [one_line(text, _LONGEST) for text in texts if 0 < len(text.strip()) <= _LONGEST][:_MOST_OFFERED]
