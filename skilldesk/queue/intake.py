"""Taking snapshots into the queue, and dropping the bytes of those that they supersede."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any

from sqlalchemy import delete, update
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from skilldesk.queue.changes import move_all
from skilldesk.queue.lifecycle import StateEvent, after_crawl
from skilldesk.queue.revisions import HAS_DECISION, refused_as_own
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.store import content
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, CopyKey, Skill, now
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.secrets import masked

_CLOCK_DRIFT = timedelta(days=1)
# The fields that follow from where a skill lies in its source. They are kept current in every state.
_PLACE = ("path", "plugin", "needs", "rewrites", "own_digest")
# Conditions on candidates.
_IS_PASSED_OVER = (col(Candidate.state) == State.SUPERSEDED) & ~col(Candidate.pruned) & ~HAS_DECISION
_IS_UPSTREAM = select(Skill.id).where(Skill.id == Candidate.skill_id, Skill.digest == Candidate.digest).exists()


def _believable_time(timestamp: float | None) -> datetime | None:
    """Authors set their own commit dates, so one in the future is ignored."""
    if timestamp is None or not 0 < timestamp < (now() + _CLOCK_DRIFT).timestamp():
        return None
    return min(datetime.fromtimestamp(timestamp, UTC), now())


def take_in(
    session: Session, source_id: int, snapshots: Sequence[Snapshot], vanished: Collection[str] = ()
) -> tuple[list[Candidate], Counter[str]]:
    """Return each snapshot's candidate, and how many were new, changed or unchanged. It is safe to repeat.

    `vanished` are the source's paths that no longer hold a skill, from which one may have moved.
    """
    skills = _skills_of(session, source_id, snapshots, vanished)
    revisions = defaultdict(list)
    for candidate in find_all(session, Candidate, col(Candidate.skill_id).in_([skill.id for skill in skills])):
        revisions[candidate.skill_id].append(candidate)
    counts = Counter[str]()
    candidates = []
    files = {}
    for snapshot, skill in zip(snapshots, skills, strict=True):
        candidate, outcome = _take_one(skill, revisions[skill.id], snapshot)
        counts[outcome] += 1
        candidates.append(candidate)
        if candidate.digest == snapshot.digest:
            files[snapshot.digest] = snapshot.files
        skill.sqlmodel_update(_fields(snapshot, "path", "name", "digest", "version", "looked_at"))
        skill.gone = False
    session.add_all(candidates)
    if counts["new"] or counts["changed"]:
        queue_changed(session)
    content.save_revisions(session, files)
    content.save_blobs(session, (snapshot.licence_file for snapshot in snapshots if snapshot.licence_file))
    session.flush()
    return candidates, counts


def _take_one(skill: Skill, revisions: list[Candidate], snapshot: Snapshot) -> tuple[Candidate, str]:
    """Return the candidate that stands for the snapshot, and how it is counted."""
    same = next((candidate for candidate in revisions if candidate.digest == snapshot.digest), None)
    if same and skill.digest == same.digest and not same.pruned:
        return _refreshed(same, snapshot), "unchanged"
    for candidate in revisions:
        state = after_crawl(candidate.state, is_upstream=candidate is same)
        if state != candidate.state:
            candidate.state = state
            candidate.snoozed_until = None
    if same:
        return _refreshed(same, snapshot), "changed"
    # A change only to the files that it carries does not bring a refused skill back.
    if refused := refused_as_own(revisions, snapshot.own_digest or snapshot.digest):
        return refused, "unchanged"
    candidate = Candidate(
        skill_id=skill.id,
        source_id=skill.source_id,
        description=masked(snapshot.description),
        last_change=_believable_time(snapshot.last_change),
        **_fields(snapshot, "digest", "kind", "name", *_PLACE),
        **_surroundings(snapshot),
    )
    return candidate, "changed" if revisions else "new"


def _refreshed(candidate: Candidate, snapshot: Snapshot) -> Candidate:
    """Update a candidate whose bytes are seen again. What surrounds them matters until they are decided."""
    examined = attrgetter("path", "omitted", "licence", "needs", "author")
    if candidate.state in OPEN_STATES and (candidate.pruned or examined(candidate) != examined(snapshot)):
        candidate.sqlmodel_update(_surroundings(snapshot))
        candidate.rules = ""
    candidate.pruned = False
    return candidate.sqlmodel_update(_fields(snapshot, *_PLACE))


def _surroundings(snapshot: Snapshot) -> dict[str, Any]:
    licence_sha256 = snapshot.licence_file.sha256 if snapshot.licence_file else ""
    return _fields(snapshot, "commit", "author", "omitted", "licence") | {"licence_sha256": licence_sha256}


def _fields(snapshot: Snapshot, *names: str) -> dict[str, Any]:
    return {name: getattr(snapshot, name) for name in names}


def _skills_of(
    session: Session, source_id: int, snapshots: Sequence[Snapshot], vanished: Collection[str]
) -> list[Skill]:
    """Find each snapshot's skill at its path, or else among those that vanished; or add a new one."""
    by_path = _skills_at(session, source_id, [snapshot.path for snapshot in snapshots])

    def unplaced() -> list[Snapshot]:
        return [snapshot for snapshot in snapshots if snapshot.path not in by_path]

    movable = _skills_at(session, source_id, list(vanished)) if unplaced() else {}
    for trait in (attrgetter("kind", "digest"), attrgetter("kind", "name")):
        by_trait = {trait(skill): skill for skill in movable.values()}
        for snapshot in unplaced():
            if moved := by_trait.pop(trait(snapshot), None):
                by_path[snapshot.path] = movable.pop(moved.path)
    if movable and unplaced():
        # It needs numpy, which takes longer to load than an unchanged source takes to crawl.
        from skilldesk.queue.copies.renames import renames

        by_path |= {snapshot.path: skill for skill, snapshot in renames(session, movable.values(), unplaced())}
    for snapshot in unplaced():
        by_path[snapshot.path] = Skill(source_id=source_id, digest="", **_fields(snapshot, "path", "kind", "name"))
    session.add_all(by_path.values())
    session.flush()
    return [by_path[snapshot.path] for snapshot in snapshots]


def _skills_at(session: Session, source_id: int, paths: Sequence[str]) -> dict[str, Skill]:
    return {
        skill.path: skill
        for batch in content.batches(paths)
        for skill in find_all(session, Skill, col(Skill.path).in_(batch), source_id=source_id)
    }


def offer_again(session: Session) -> None:
    """Reopening an old revision supersedes the one that upstream has. It returns once the old one is decided."""
    other = aliased(Candidate)
    is_held_up = select(other.id).where(other.skill_id == Candidate.skill_id, col(other.state).in_(OPEN_STATES))
    is_due = _IS_PASSED_OVER & _IS_UPSTREAM & ~is_held_up.exists()
    if find_one(session, Candidate, is_due):
        move_all(session, StateEvent.RETURN, is_due)


def prune(session: Session) -> None:
    """Drop the bytes of superseded revisions that nobody decided on and upstream has left. Their rows stay."""
    is_stale = _IS_PASSED_OVER & ~_IS_UPSTREAM
    session.exec(delete(CopyKey).where(col(CopyKey.candidate_id).in_(select(Candidate.id).where(is_stale))))
    pruning = update(Candidate).where(is_stale).values(pruned=True, sketch=b"", rules="", needs=[], rewrites=[])
    if session.exec(pruning).rowcount:
        content.drop_unused(session)
