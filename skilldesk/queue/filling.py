"""Filling in what search needs, in spare time."""

import heapq
from itertools import islice

from sqlmodel import col, select

from skilldesk.queue.matching import Matcher
from skilldesk.queue.rows import summaries
from skilldesk.queue.worth import Appraiser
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
            return False
        appraiser, rows = Appraiser(session), summaries(session, col(Candidate.state) != State.SUPERSEDED)
        lacking = (row for some in iter(lambda: list(islice(rows, _BATCH)), []) for row in meanings.lacking(some))
        most = 1 + int(_MOST_A_SECOND * seconds)
        first = heapq.nlargest(most, lacking, key=lambda row: appraiser.appraise(row).worth)
    meanings.add(first, seconds)
    return len(first) == most or bool(meanings.lacking(first))


def fill_if_short(desk: Desk) -> None:
    with desk.db.read() as session:
        is_long = session.exec(select(Candidate.id).offset(_SHORT_QUEUE).limit(1)).first()
    if not is_long:
        fill_vectors(desk, 60)


def drop_deleted(desk: Desk) -> None:
    with desk.db.read() as session:
        matcher = Matcher.open(desk, session)
        matcher.words.tidy(session)
        if matcher.meanings:
            matcher.meanings.keep_only(session.exec(select(Candidate.id)).all())
