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
    """List the other skills and subagents of its plugin that wait."""
    if not candidate.plugin:
        return []
    waiting = select(Candidate).filter_by(source_id=candidate.source_id, plugin=candidate.plugin, state=State.WAITING)
    return list(session.exec(waiting.where(Candidate.skill_id != candidate.skill_id).order_by(Candidate.path)))


def sets_among(session: Session, ids: Sequence[int]) -> dict[int, frozenset[int]]:
    """Map each of these that shares one place on the shortlist with others of its plugin to those that wait."""
    members = select(Candidate.id, Candidate.source_id, Candidate.plugin).where(Candidate.plugin != "")
    asked = [row for batch in batches(ids) for row in session.exec(members.where(col(Candidate.id).in_(batch)))]
    waiting = defaultdict(set)
    for sources in batches(list({source for _, source, _ in asked})):
        in_sources = members.where(col(Candidate.source_id).in_(sources)).filter_by(state=State.WAITING)
        for number, source, plugin in session.exec(in_sources):
            waiting[source, plugin].add(number)
    sets = {number: frozenset(waiting[source, plugin] - {number}) for number, source, plugin in asked}
    return {number: mates for number, mates in sets.items() if 0 < len(mates) < _LARGEST_SET}
