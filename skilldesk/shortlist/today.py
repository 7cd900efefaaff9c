"""Today's shortlist. It follows the queue until the day's first decision, and then every candidate keeps its place.

Three things move it after that: asking for more, a change to the profile, and a rejection that rules out a listed
candidate's stack.
"""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import NamedTuple

from sqlalchemy import delete, func, insert
from sqlmodel import Session, col, select

from skilldesk.queue.changes import wake_snoozed
from skilldesk.queue.listing import rows_of
from skilldesk.queue.rows import CandidateRow, summaries
from skilldesk.queue.suggested import lifted
from skilldesk.queue.updates import waiting_updates
from skilldesk.settings.load import DailySettings
from skilldesk.shortlist import priority
from skilldesk.shortlist.appraisal import Appraiser
from skilldesk.shortlist.fit import Relevance
from skilldesk.store.content import batches
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queue_version import queue_version
from skilldesk.store.tables import Candidate, Decision, Slot, Source, now
from skilldesk.store.vocabulary import Action, Standing, State

_MARKER = "shortlist picked"
_REVIEWS = (Action.ADMIT, Action.REJECT, Action.SNOOZE, Action.BLOCK)
_ATTEMPTS = 3
_ids = select(Candidate.id)


@dataclass(frozen=True)
class _PickedFrom:
    day: str = ""
    settings: str = ""
    queue: str = ""
    team: str = ""


class _Place(NamedTuple):
    candidate: Candidate
    why: str
    is_open: bool


def today(daily: DailySettings) -> date:
    return now().astimezone(daily.timezone).date()


def shortlist(desk: Desk, *, more: bool = False) -> list[tuple[Candidate, str]]:
    """The candidates that still wait, each with why it is there. `more` picks a full list afresh."""
    wake_snoozed(desk.db)
    day = today(desk.settings.daily)
    for _ in range(_ATTEMPTS):
        if _refresh(desk, day, more):
            break
    with desk.db.read() as session:
        return [(row, why) for row, why, is_open in _places(session, day) if is_open][: desk.settings.queue.shortlist]


def decided_today(desk: Desk) -> int:
    with desk.db.read() as session:
        return sum(not place.is_open for place in _places(session, today(desk.settings.daily)))


def _places(session: Session, day: date) -> list[_Place]:
    rows = session.exec(
        select(Candidate, Slot.why, Source.standing)
        .join(Slot)
        .join(Source, col(Source.id) == Candidate.source_id)
        .where(Slot.day == day.isoformat())
        .order_by(col(Slot.position))
    )
    return [
        _Place(row, why, row.state == State.WAITING and standing != Standing.BLOCKED) for row, why, standing in rows
    ]


def _last_decision(session: Session) -> int | None:
    return session.exec(select(func.max(col(Decision.sequence)))).one()


def _refresh(desk: Desk, day: date, more: bool) -> bool:
    """Picks without the writers' lock, and takes it only to store the list. False if a decision came between."""
    with desk.db.read() as session:
        before, queue = marker(session, _MARKER, _PickedFrom), queue_version(session)
        facts = (day.isoformat(), desk.settings.queue.model_dump_json(), queue)
        if before == _PickedFrom(*facts, before.team) and not more:
            return True
        appraiser, decision = Appraiser(session), _last_decision(session)
        team = appraiser.stated
        picked_from = _PickedFrom(*facts, hashlib.sha256(repr(team).encode()).hexdigest()[:16])
        chosen = _pick(desk, appraiser, day, more, is_new_team=before.team not in ("", picked_from.team))
    with desk.db.write() as session:
        if _last_decision(session) != decision:
            return False
        # A purge may have come between too.
        stored = {n for ids in batches(list(chosen)) for n in session.exec(_ids.where(col(Candidate.id).in_(ids)))}
        session.exec(delete(Slot))
        rows = [
            {"day": day.isoformat(), "position": position, "candidate_id": number, "why": why}
            for position, (number, why) in enumerate(chosen.items())
            if number in stored
        ]
        if rows:
            session.connection().execute(insert(Slot), rows)
        set_marker(session, _MARKER, picked_from)
    return True


def _pick(desk: Desk, appraiser: Appraiser, day: date, more: bool, *, is_new_team: bool) -> dict[int, str]:
    session, midnight = appraiser.session, datetime.combine(day, time(), desk.settings.daily.timezone)
    reviews = select(Decision.at).where(col(Decision.action).in_(_REVIEWS))
    last_review = session.exec(reviews.order_by(col(Decision.sequence).desc()).limit(1)).first()
    places = _places(session, day) if last_review and last_review >= midnight else []
    chosen = lifted(session, desk.settings.queue) | {update.id: update.why for update in waiting_updates(session)}
    for candidate, why, is_open in places:
        if candidate.state == State.SUPERSEDED:
            newer = _ids.where(Candidate.skill_id == candidate.skill_id, Candidate.state == State.WAITING)
            if successor := session.exec(newer).first():
                chosen.setdefault(successor, "It changed upstream while it was on the list.")
                continue
        fit = appraiser.fit(candidate.subjects)
        has_sunk = fit.bearing == Relevance.FOREIGN and fit.why not in why and "the want" not in why
        if not (is_open and (more or is_new_team or has_sunk)):
            chosen.setdefault(candidate.id, why)
    closed = {candidate.id for candidate, _, is_open in places if not is_open}
    room = desk.settings.queue.shortlist - len(chosen.keys() - closed if more else chosen)
    if room > 0:
        kept = [number for number in chosen if not (more and number in closed)]
        listed = [row for ids in batches(kept) for row in summaries(session, col(Candidate.id).in_(ids), blocked=True)]
        chosen |= dict(priority.best(desk, appraiser, room, listed))
    return chosen


def todays_rows(desk: Desk, *, more: bool = False) -> list[CandidateRow]:
    return rows_of(desk.db, [(candidate.id, why) for candidate, why in shortlist(desk, more=more)])
