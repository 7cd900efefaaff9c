"""Today's shortlist. It follows the queue until the day's first decision, and then every candidate keeps its place.

Three things move it after that: asking for more, a change to the profile, and a rejection that rules out a listed
candidate's stack.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from skilldesk.queue.changes import wake_snoozed
from skilldesk.queue.listing import rows_of
from skilldesk.queue.rows import CandidateRow, summaries
from skilldesk.queue.suggested import lifted
from skilldesk.queue.updates.waiting import waiting_updates
from skilldesk.settings.load import DailySettings
from skilldesk.shortlist import priority
from skilldesk.shortlist.appraisal import Appraiser
from skilldesk.shortlist.fit import Fit, Relevance
from skilldesk.shortlist.priority import Listing
from skilldesk.store.content import batches
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queue_version import queue_version
from skilldesk.store.tables import Candidate, Decision, Slot, Source, now
from skilldesk.store.vocabulary import Action, Standing, State

_MARKER = "shortlist picked"
_REVIEWS = (Action.ADMIT, Action.REJECT, Action.SNOOZE, Action.BLOCK)
# How often a list is picked before giving way to people who keep deciding meanwhile.
_ATTEMPTS = 3


@dataclass(frozen=True)
class _PickedFrom:
    """What the stored list was picked from. It is picked again when one of these changes."""

    day: str = ""
    settings: str = ""
    queue: str = ""
    team: str = ""


class _Place(NamedTuple):
    candidate: Candidate
    listing: Listing
    is_open: bool


def today(daily: DailySettings) -> date:
    return now().astimezone(daily.timezone).date()


def shortlist(desk: Desk, *, more: bool = False) -> list[tuple[Candidate, str]]:
    """Returns the listed candidates that still wait, each with why it is there. `more` picks a full list afresh."""
    wake_snoozed(desk.db)
    day = today(desk.settings.daily)
    for _ in range(_ATTEMPTS):
        if _refresh(desk, day, more):
            break
    with desk.db.read() as session:
        waiting = [(place.candidate, place.listing.why) for place in _places(session, day) if place.is_open]
    return waiting[: desk.settings.queue.shortlist]


def todays_rows(desk: Desk, *, more: bool = False) -> list[CandidateRow]:
    return rows_of(desk.db, [(candidate.id, why) for candidate, why in shortlist(desk, more=more)])


def decided_today(desk: Desk) -> int:
    with desk.db.read() as session:
        return len([place for place in _places(session, today(desk.settings.daily)) if not place.is_open])


def _places(session: Session, day: date) -> Iterator[_Place]:
    query = (
        select(Candidate, Slot, Source.standing)
        .join(Slot)
        .join(Source, col(Source.id) == Candidate.source_id)
        .where(Slot.day == day.isoformat())
        .order_by(col(Slot.position))
    )
    for candidate, slot, standing in session.exec(query).all():
        is_open = candidate.state == State.WAITING and standing != Standing.BLOCKED
        yield _Place(candidate, Listing(slot.why, slot.relevance, slot.rejections), is_open)


def _last_decision(session: Session) -> int | None:
    return session.exec(select(func.max(col(Decision.sequence)))).one()


def _refresh(desk: Desk, day: date, more: bool) -> bool:
    """Picks without the writers' lock, and takes it only to store the list. False if a decision came between."""
    with desk.db.read() as session:
        before = marker(session, _MARKER, _PickedFrom)
        current = _PickedFrom(
            day.isoformat(), desk.settings.queue.model_dump_json(), queue_version(session), before.team
        )
        if current == before and not more:
            return True
        appraiser = Appraiser(session)
        decision = _last_decision(session)
        team = hashlib.sha256(repr(appraiser.stated).encode()).hexdigest()[:16]
        chosen = _pick(desk, appraiser, day, more, is_new_team=before.team not in ("", team))
    with desk.db.write() as session:
        if _last_decision(session) != decision:
            return False
        _store(session, day, chosen)
        set_marker(session, _MARKER, replace(current, team=team))
    return True


def _store(session: Session, day: date, chosen: dict[int, Listing]) -> None:
    session.exec(delete(Slot))
    # A purge may have deleted some since they were picked.
    existing: set[int] = set()
    for ids in batches(list(chosen)):
        existing.update(session.exec(select(Candidate.id).where(col(Candidate.id).in_(ids))))
    session.add_all(
        Slot(day=day.isoformat(), position=position, candidate_id=number, **chosen[number]._asdict())
        for position, number in enumerate(chosen)
        if number in existing
    )


def _pick(desk: Desk, appraiser: Appraiser, day: date, more: bool, *, is_new_team: bool) -> dict[int, Listing]:
    """Suggestions and updates come first, then whatever keeps its place, and then the best of the rest."""
    session = appraiser.session
    first = lifted(session, desk.settings.queue) | {update.id: update.why for update in waiting_updates(session)}
    chosen = {number: Listing(why) for number, why in first.items()}
    places = _places(session, day) if _has_review_begun(session, day, desk.settings.daily) else ()
    # After asking for more, those that were decided take no room.
    uncounted = set()
    for candidate, listing, is_open in places:
        if more and not is_open:
            uncounted.add(candidate.id)
        if successor := _successor(session, candidate):
            chosen.setdefault(successor, Listing("It changed upstream while it was on the list."))
        elif not is_open or not (more or is_new_team or _has_sunk(listing, appraiser.fit(candidate.subjects))):
            chosen.setdefault(candidate.id, listing)
    kept = [number for number in chosen if number not in uncounted]
    room = desk.settings.queue.shortlist - len(kept)
    if room > 0:
        listed = [row for ids in batches(kept) for row in summaries(session, col(Candidate.id).in_(ids), blocked=True)]
        chosen |= priority.best(desk, appraiser, room, listed)
    return chosen


def _has_review_begun(session: Session, day: date, daily: DailySettings) -> bool:
    reviews = select(Decision.at).where(col(Decision.action).in_(_REVIEWS))
    latest = session.exec(reviews.order_by(col(Decision.sequence).desc()).limit(1)).first()
    return latest is not None and latest.astimezone(daily.timezone).date() >= day


def _successor(session: Session, candidate: Candidate) -> int | None:
    """Returns the id of the waiting revision that has superseded it, if one has."""
    if candidate.state != State.SUPERSEDED:
        return None
    newer = select(Candidate.id).where(Candidate.skill_id == candidate.skill_id, Candidate.state == State.WAITING)
    return session.exec(newer).first()


def _has_sunk(listing: Listing, fit: Fit) -> bool:
    """Says whether a rejection has ruled out its stack since it was listed. A want outranks that."""
    if fit.relevance != Relevance.FOREIGN or listing.relevance == Relevance.WANTED:
        return False
    return listing.relevance != Relevance.FOREIGN or listing.rejections != fit.rejections
