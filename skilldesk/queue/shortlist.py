"""Today's shortlist. It follows the queue until the day's first decision, and then every candidate keeps its place."""

from collections import Counter
from datetime import date, datetime, time

from pydantic import JsonValue
from sqlalchemy import delete
from sqlmodel import Session, col, select

from skilldesk.queue import priority
from skilldesk.queue.changes import SHORTLIST_MARKER, move_all
from skilldesk.queue.lifecycle import Happening
from skilldesk.settings.load import DailySettings
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Candidate, Decision, Slot, Source, now
from skilldesk.store.vocabulary import Action, Standing, State


def wake_snoozed(db: Database) -> None:
    is_due = (col(Candidate.state) == State.SNOOZED) & (col(Candidate.snoozed_until) <= now())
    with db.read() as session:
        if not session.exec(select(Candidate.id).where(is_due)).first():
            return
    with db.write() as session:
        move_all(session, Happening.WAKE, is_due)


def today(daily: DailySettings) -> date:
    return now().astimezone(daily.timezone).date()


def shortlist(desk: Desk, *, more: bool = False) -> list[tuple[Candidate, str]]:
    """The candidates that still wait, each with why it is there. `more` fills the list up again."""
    wake_snoozed(desk.db)
    day = today(desk.settings.daily)
    stamp = {"day": day.isoformat(), **desk.settings.queue.model_dump()}
    with desk.db.read() as session:
        is_current = marker(session, SHORTLIST_MARKER, dict[str, JsonValue]) == stamp and not more
        slots = _slots(session, day)
    if not is_current:
        with desk.db.write() as session:
            _refresh(desk, session, day, more)
            set_marker(session, SHORTLIST_MARKER, stamp)
            slots = _slots(session, day)
    return [(candidate, why) for candidate, why, is_open in slots if is_open][: desk.settings.queue.shortlist]


def decided_today(desk: Desk) -> int:
    with desk.db.read() as session:
        return sum(not is_open for _, _, is_open in _slots(session, today(desk.settings.daily)))


def _slots(session: Session, day: date) -> list[tuple[Candidate, str, bool]]:
    rows = session.exec(
        select(Candidate, Slot.why, Source.standing)
        .join(Slot)
        .join(Source, col(Source.id) == Candidate.source_id)
        .where(Slot.day == day.isoformat())
        .order_by(col(Slot.position))
    )
    return [(row, why, row.state == State.WAITING and standing != Standing.BLOCKED) for row, why, standing in rows]


def _refresh(desk: Desk, session: Session, day: date, more: bool) -> None:
    midnight = datetime.combine(day, time(), desk.settings.daily.timezone)
    reviews = select(Decision.at).where(
        col(Decision.action).in_((Action.ADMIT, Action.REJECT, Action.SNOOZE, Action.BLOCK))
    )
    last_review = session.exec(reviews.order_by(col(Decision.sequence).desc()).limit(1)).first()
    slots = _slots(session, day) if last_review and last_review >= midnight else []
    chosen = dict(priority.updates(session))
    is_update = set(chosen)
    for candidate, why, _ in slots:
        if candidate.state == "superseded":
            newer = select(Candidate.id).where(
                Candidate.skill_id == candidate.skill_id, Candidate.state == State.WAITING
            )
            if successor := session.exec(newer).first():
                chosen.setdefault(successor, "It changed upstream while it was on the list.")
                continue
        chosen.setdefault(candidate.id, why)
    closed = {candidate.id for candidate, _, is_open in slots if not is_open}
    room = desk.settings.queue.shortlist - len(chosen.keys() - closed if more else chosen)
    if room > 0:
        listed = [session.get_one(Candidate, number) for number in chosen if not (more and number in closed)]
        groups = {candidate.copy_group for candidate in listed}
        taken = Counter(candidate.source_id for candidate in listed if candidate.id not in is_update)
        chosen |= dict(priority.best(desk, session, room, groups, taken))
    session.exec(delete(Slot))
    session.add_all(
        Slot(day=day.isoformat(), position=position, candidate_id=number, why=why)
        for position, (number, why) in enumerate(chosen.items())
    )
