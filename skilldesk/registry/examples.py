"""Example requests to offer at an admission. Only those that a person was shown enter the register."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import details_of, get_candidate
from skilldesk.registry.cases import stored_cases
from skilldesk.registry.plan import Edits
from skilldesk.skills.evaluations import evaluated_requests
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Entry
from skilldesk.store.vocabulary import State
from skilldesk.text.display import one_line

# Few and short enough to read in a dialog.
_MOST_OFFERED = 6
_MOST_CHARACTERS = 400


def offered_examples(db: Database, candidate_id: int) -> list[str]:
    """Take the judge's and the publisher's in turn. A skill in the register keeps its own, and is offered none."""
    details = details_of(db, candidate_id)
    candidate = details.candidate
    if details.entry or candidate.state == State.ADMITTED:
        return []
    judges = _readable(details.verdict.details.examples if details.verdict else [])
    publishers = _readable(evaluated_requests(content.files_of(db, candidate.digest), candidate.name))
    alternating = filter(None, chain(*zip_longest(judges, publishers)))
    return list(dict.fromkeys(alternating))[:_MOST_OFFERED]


def cases_for(db: Database, name: str) -> dict[int, str]:
    """Offer the saved cases that expect the entry. They are people's prompts, so none is taken unless it is picked."""
    own = [(number, case.task) for number, case in stored_cases(db).items() if name in case.expect]
    return dict(own[:_MOST_OFFERED])


def with_examples(db: Database, candidate_id: int, edits: Edits, picked_cases: Sequence[int]) -> Edits:
    """Add the cases that the person picked; and what is offered, unless they have given or cleared the examples."""
    examples = edits.examples
    if examples is None:
        examples = offered_examples(db, candidate_id) or None
    if picked_cases:
        if examples is None:
            examples = _served_examples(db, candidate_id)
        examples = list(dict.fromkeys([*examples, *_tasks_of(db, picked_cases)]))
    return replace(edits, examples=examples)


def _served_examples(db: Database, candidate_id: int) -> list[str]:
    with db.read() as session:
        entry = find_one(session, Entry, skill_id=get_candidate(session, candidate_id).skill_id)
    return entry.examples if entry else []


def _tasks_of(db: Database, numbers: Sequence[int]) -> list[str]:
    cases = stored_cases(db)
    try:
        return [cases[number].task for number in numbers]
    except KeyError as number:
        raise SkilldeskError(f"There is no case {number}. `skilldesk cases` lists them.") from None


def _readable(texts: list[str]) -> list[str]:
    short = [text for text in texts if 0 < len(text.strip()) <= _MOST_CHARACTERS]
    return [one_line(text, _MOST_CHARACTERS) for text in short[:_MOST_OFFERED]]
