"""Recognising an admitted skill that upstream has renamed, so that it comes back as an update."""

from collections.abc import Collection, Iterator, Sequence

from sqlmodel import Session, select

from skilldesk.queue.copies import shared_text, sketch_of
from skilldesk.skills import frontmatter
from skilldesk.skills.files import main_of
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.store import content
from skilldesk.store.tables import Entry, Skill
from skilldesk.text.words import overlap, stems

# Of the text and the description together, each from 0 to 1. Siblings made from one template stay below it.
_LEAST_LIKENESS = 1.1


def renames(session: Session, vanished: Collection[Skill], new: Sequence[Snapshot]) -> Iterator[tuple[Skill, Snapshot]]:
    """The most alike pairs first, with each skill and each snapshot in one at most."""
    admitted = set(session.exec(select(Entry.skill_id))) if new and vanished else ()
    old = [skill for skill in vanished if skill.id in admitted]
    mains: dict[str, bytes] = {}
    for digests in content.batches([skill.digest for skill in old]):
        mains |= content.load_main_files(session, digests)
    if not mains:
        return
    before = [(skill, *_traits(mains[skill.digest])) for skill in old if skill.digest in mains]
    after = [(snapshot, *_traits(main_of(snapshot.files, snapshot.kind).data)) for snapshot in new]
    pairs = [
        (shared_text(sketch, other_sketch) + overlap(words, other_words), skill, snapshot)
        for skill, sketch, words in before
        for snapshot, other_sketch, other_words in after
        if skill.kind == snapshot.kind
    ]
    taken: set[str] = set()
    for likeness, skill, snapshot in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _LEAST_LIKENESS and taken.isdisjoint((skill.path, snapshot.path)):
            taken |= {skill.path, snapshot.path}
            yield skill, snapshot


def _traits(main: bytes) -> tuple[bytes, frozenset[str]]:
    document = frontmatter.parse(main)
    return sketch_of(document.body or document.description), frozenset(stems(document.description))
