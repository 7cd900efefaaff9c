"""A plugin's skills and subagents as one set."""

from collections import defaultdict
from collections.abc import Sequence
from posixpath import basename

from sqlmodel import Session, col, select

from skilldesk.store.content import batches
from skilldesk.store.tables import Candidate, Source
from skilldesk.store.vocabulary import State

# More than this is a publisher's whole catalogue, which nobody reviews at one sitting.
_LARGEST_SET = 25


def plugin_name(candidate: Candidate, source: Source) -> str:
    return basename(source.repository if candidate.plugin == "." else candidate.plugin)


def plugin_mates(session: Session, candidate: Candidate) -> list[Candidate]:
    """The others of its plugin that wait."""
    same = select(Candidate).where(Candidate.source_id == candidate.source_id, Candidate.plugin == candidate.plugin)
    others = same.where(Candidate.state == State.WAITING, Candidate.skill_id != candidate.skill_id)
    return list(session.exec(others.order_by(col(Candidate.path)))) if candidate.plugin else []


def sets_among(session: Session, ids: Sequence[int]) -> dict[int, frozenset[int]]:
    """For each of these that shares one place on the shortlist with others of its plugin, those that wait."""
    columns = select(Candidate.id, Candidate.source_id, Candidate.plugin).where(Candidate.plugin != "")
    asked = [row for some in batches(ids) for row in session.exec(columns.where(col(Candidate.id).in_(some)))]
    waiting = defaultdict(set)
    for sources in batches(list({source for _, source, _ in asked})):
        for number, source, plugin in session.exec(
            columns.where(col(Candidate.source_id).in_(sources), Candidate.state == State.WAITING)
        ):
            waiting[source, plugin].add(number)
    sets = {number: frozenset(waiting[source, plugin] - {number}) for number, source, plugin in asked}
    return {number: mates for number, mates in sets.items() if 0 < len(mates) < _LARGEST_SET}
