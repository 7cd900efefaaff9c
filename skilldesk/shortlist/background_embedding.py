"""Filling in what search needs, in spare time."""

import heapq
from itertools import islice

from sqlalchemy import func
from sqlmodel import col, select

from skilldesk.queue.rows import summaries
from skilldesk.search.matching import Matcher
from skilldesk.shortlist.appraisal import Appraiser
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import State

_MOST_A_SECOND, _BATCH = 300, 2000
# So few take seconds to embed, which is better spent than a search that misses them.
_SHORT_QUEUE = 3000


def fill_vectors(desk: Desk, seconds: float) -> bool:
    """Embeds for so long, the likeliest to be listed first. Returns whether any are left."""
    with desk.db.read() as session:
        if not (meanings := Matcher.open(desk, session).meanings):
            return True
        appraiser, rows = Appraiser(session), summaries(session, col(Candidate.state) != State.SUPERSEDED)
        lacking = (row for some in iter(lambda: list(islice(rows, _BATCH)), []) for row in meanings.lacking(some))
        most = 1 + int(_MOST_A_SECOND * seconds)
        first = heapq.nlargest(most, lacking, key=lambda row: appraiser.appraise(row).worth)
    meanings.add(first, seconds)
    return len(first) == most or bool(meanings.lacking(first))


def newest_candidate(db: Database) -> int:
    with db.read() as session:
        return session.exec(select(func.max(Candidate.id))).one() or 0


def fill_if_short(desk: Desk) -> None:
    if newest_candidate(desk.db) <= _SHORT_QUEUE:
        fill_vectors(desk, 60)


def drop_deleted(desk: Desk) -> None:
    with desk.db.read() as session:
        matcher = Matcher.open(desk, session)
        matcher.words.tidy(session)
        if matcher.meanings:
            matcher.meanings.keep_only(session.exec(select(Candidate.id)).all())
