"""Example requests to offer at an admission. Only those that a person was shown enter the register."""

from dataclasses import dataclass, replace
from itertools import zip_longest

from sqlmodel import select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.details import details_of
from skilldesk.registry.cases import stored_cases
from skilldesk.registry.plan import Edits, routed_name
from skilldesk.skills.evaluations import evaluated_requests
from skilldesk.skills.text import one_line
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.tables import Entry

# Few and short enough to read in a dialog.
_MOST_OFFERED, _LONGEST = 6, 400


@dataclass(frozen=True)
class OfferedExamples:
    from_judge: list[str]
    from_publisher: list[str]
    # Saved cases that expect it, by number. They are people's prompts, so none is taken unless it is picked.
    cases: dict[int, str]

    @property
    def by_default(self) -> list[str]:
        in_turn = (text for pair in zip_longest(self.from_judge, self.from_publisher) for text in pair if text)
        return list(dict.fromkeys(in_turn))[:_MOST_OFFERED]


def offered_examples(db: Database, candidate_id: int) -> OfferedExamples:
    known = details_of(db, candidate_id)
    with db.read() as session:
        name = session.exec(select(Entry.name).where(Entry.skill_id == known.candidate.skill_id)).first()
    files = [] if known.candidate.pruned else content.files_of(db, known.candidate.digest)
    name = name or routed_name(known.candidate)
    return OfferedExamples(
        _readable(known.verdict.details.examples if known.verdict else []),
        _readable(evaluated_requests(files, known.candidate.name)),
        {number: case.task for number, case in stored_cases(db).items() if name in case.expect},
    )


def with_offered_examples(db: Database, candidate_id: int, edits: Edits) -> Edits:
    """At a skill's first admission, unless the person has given or cleared its examples."""
    if edits.examples is not None or details_of(db, candidate_id).admitted:
        return edits
    return replace(edits, examples=offered_examples(db, candidate_id).by_default or None)


def picked_cases(db: Database, numbers: list[int]) -> list[str]:
    cases = stored_cases(db) if numbers else {}
    if unknown := [number for number in numbers if number not in cases]:
        raise SkilldeskError(f"There is no case {unknown[0]}. `skilldesk cases` lists them.")
    return [cases[number].task for number in numbers]


def _readable(texts: list[str]) -> list[str]:
    return [one_line(text, _LONGEST) for text in texts if 0 < len(text.strip()) <= _LONGEST][:_MOST_OFFERED]
