"""Today's shortlist. It follows the queue until the day's first decision, and then every candidate keeps its place.

Three things move it after that: asking for more, a change to the profile, and a rejection that rules out a listed
candidate's stack.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice, zip_longest
from math import ceil
from typing import NamedTuple

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from skilldesk.profile.team import groups_of
from skilldesk.profile.wants import open_wants
from skilldesk.queue.changes import wake_snoozed
from skilldesk.queue.in_use import skills_in_use
from skilldesk.queue.listing import rows_of
from skilldesk.queue.own_skills import waiting_from_the_team
from skilldesk.queue.rows import CandidateRow
from skilldesk.queue.suggested import lifted
from skilldesk.queue.updates.waiting import waiting_updates
from skilldesk.settings.load import DailySettings
from skilldesk.shortlist.priority import Listing, Ranker
from skilldesk.shortlist.spread import NEW_EVERY
from skilldesk.store.content import batches
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queue_version import queue_version
from skilldesk.store.tables import Candidate, Decision, Slot, Source, now
from skilldesk.store.vocabulary import Action, Standing, State

_MARKER = "shortlist picked"
_REVIEWS = (Action.ADMIT, Action.PROPOSE, Action.REJECT, Action.SNOOZE, Action.BLOCK)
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


def shortlist(desk: Desk, collection: str = "", *, more: bool = False) -> list[tuple[Candidate, str]]:
    """Returns the listed candidates that still wait, each with why it is there. `more` picks a full list afresh.

    With a collection, it is that group's own list.
    """
    wake_snoozed(desk.db)
    day = today(desk.settings.daily)
    for _ in range(_ATTEMPTS):
        if _refresh(desk, day, collection, more):
            break
    with desk.db.read() as session:
        waiting = [(place.candidate, place.listing.why) for place in _places(session, day, collection) if place.is_open]
    return waiting[: desk.settings.queue.shortlist]


def todays_rows(desk: Desk, collection: str = "") -> list[CandidateRow]:
    rows = rows_of(desk.db, [(candidate.id, why) for candidate, why in shortlist(desk, collection)])
    with desk.db.read() as session:
        listings = {one.candidate.id: one.listing for one in _places(session, today(desk.settings.daily), collection)}
    for row in rows:
        row.collection = listings.get(row.id, Listing("")).collection
    return rows


def listed_for(session: Session, candidate_id: int) -> list[str]:
    """Returns the collections of the groups that it has a place for."""
    own = select(Slot.collection).where(Slot.candidate_id == candidate_id, Slot.collection != "")
    return sorted(set(session.exec(own)))


def decided_today(desk: Desk, collection: str = "") -> int:
    with desk.db.read() as session:
        return len([place for place in _places(session, today(desk.settings.daily), collection) if not place.is_open])


def _places(session: Session, day: date, collection: str) -> Iterator[_Place]:
    query = (
        select(Candidate, Slot, Source.standing)
        .join(Slot)
        .join(Source, col(Source.id) == Candidate.source_id)
        .where(Slot.day == day.isoformat(), Slot.list_of == collection)
        .order_by(col(Slot.position))
    )
    for candidate, slot, standing in session.exec(query).all():
        is_open = candidate.state == State.WAITING and standing != Standing.BLOCKED
        yield _Place(candidate, Listing(slot.why, slot.collection, slot.need, slot.rejections), is_open)


def _last_decision(session: Session) -> int | None:
    return session.exec(select(func.max(col(Decision.sequence)))).one()


def _refresh(desk: Desk, day: date, collection: str, more: bool) -> bool:
    """Picks without the writers' lock, and takes it only to store the list. False if a decision came between."""
    name = f"{_MARKER} {collection}".strip()
    with desk.db.read() as session:
        before = marker(session, name, _PickedFrom)
        current = _PickedFrom(
            day.isoformat(), desk.settings.queue.model_dump_json(), queue_version(session), before.team
        )
        if current == before and not more:
            return True
        ranker = Ranker(desk, session)
        ranker.group(collection)
        decision = _last_decision(session)
        installed = [project.installed for project in ranker.profile.projects]
        team = hashlib.sha256(repr((groups_of(ranker.profile), installed)).encode()).hexdigest()[:16]
        chosen = _pick(ranker, day, collection, more, is_new_team=before.team not in ("", team))
    with desk.db.write() as session:
        if _last_decision(session) != decision:
            return False
        _store(session, day, collection, chosen)
        set_marker(session, name, replace(current, team=team))
    return True


def _store(session: Session, day: date, collection: str, chosen: dict[int, Listing]) -> None:
    session.exec(delete(Slot).where((col(Slot.list_of) == collection) | (col(Slot.day) != day.isoformat())))
    # A purge may have deleted some since they were picked.
    existing: set[int] = set()
    for ids in batches(list(chosen)):
        existing.update(session.exec(select(Candidate.id).where(col(Candidate.id).in_(ids))))
    session.add_all(
        Slot(day=day.isoformat(), list_of=collection, position=place, candidate_id=number, **chosen[number]._asdict())
        for place, number in enumerate(chosen)
        if number in existing
    )


def _pick(ranker: Ranker, day: date, collection: str, more: bool, *, is_new_team: bool) -> dict[int, Listing]:
    """The team's own skills lead. Then come suggestions, updates, what keeps its place, what is in use and the best."""
    session = ranker.session
    settings = ranker.desk.settings
    first = waiting_from_the_team(session, collection)
    if not collection:
        others = lifted(session, settings.queue) | {update.id: update.why for update in waiting_updates(session)}
        for number, why in others.items():
            first[number] = f"{first[number]} {why}" if number in first else why
    chosen = {number: Listing(why) for number, why in first.items()}
    places = _places(session, day, collection) if _has_review_begun(session, day, settings.daily) else ()
    # After asking for more, those that were decided take no room.
    uncounted = set()
    for candidate, listing, is_open in places:
        if more and not is_open:
            uncounted.add(candidate.id)
        if successor := _successor(session, candidate):
            chosen.setdefault(successor, listing._replace(why="It changed upstream while it was on the list."))
        elif not is_open or not (more or is_new_team or _has_sunk(ranker, candidate, listing)):
            chosen.setdefault(candidate.id, listing)
    room = settings.queue.shortlist + len(uncounted) - len(chosen)
    chosen |= dict(_in_use(ranker, collection, chosen)[: max(0, room)])
    kept = {number: listing for number, listing in chosen.items() if number not in uncounted}
    if len(kept) < settings.queue.shortlist:
        # With more groups than places, they take turns by the day.
        names = [collection] if collection else list(ranker.groups)
        turn = day.toordinal() * settings.queue.shortlist % len(names)
        chosen |= ranker.best(settings.queue.shortlist, kept, names[turn:] + names[:turn])
    return chosen


def _in_use(ranker: Ranker, collection: str, chosen: dict[int, Listing]) -> list[tuple[int, Listing]]:
    """Returns the unreviewed skills that the group's projects have, and that the list lacks. Groups take turns."""
    groups = {project.name: ranker.profile.collection_of(project) for project in ranker.profile.projects}
    projects = [project for project in ranker.profile.projects if collection in ("", groups[project.name])]
    skills = {one.candidate.id: one for one in skills_in_use(ranker.session, projects) if one.candidate}
    names = {row.name.lower() for row in ranker.waiting.numbered(chosen)}
    size = ranker.desk.settings.queue.shortlist
    by_group = defaultdict(list)
    for row in sorted(ranker.waiting.numbered(skills), key=lambda row: (-row.alarms, row.name)):
        if ranker.waiting.is_open(row) and row.name.lower() not in names:
            names.add(row.name.lower())
            group = groups[skills[row.id].projects[0]]
            by_group[group].append((row.id, Listing(skills[row.id].in_words, group)))
    # They leave the other groups their share, and what is new its third.
    turns = islice(zip_longest(*by_group.values()), size if collection else ceil(size / len(ranker.groups)))
    places = max(0, size - size // NEW_EVERY - len(skills.keys() & chosen.keys()))
    return [pair for turn in turns for pair in turn if pair][:places]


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


def _has_sunk(ranker: Ranker, candidate: Candidate, listing: Listing) -> bool:
    """Says whether a decision has covered it, or ruled out its stack, since it was listed. A want outranks the last."""
    row = ranker.waiting.numbered([candidate.id])[0]
    if not ranker.waiting.is_open(row):
        return True
    want = listing.need if listing.need in open_wants(ranker.session) else ""
    team = ranker.groups.get(listing.collection, ranker.team)
    return bool(listing.need) and ranker.described([row], team, want)[0].rejections > listing.rejections
