"""Taking snapshots into the queue."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from skilldesk.queue.lifecycle import after_crawl
from skilldesk.queue.renames import renames
from skilldesk.queue.revisions import refused_as_own
from skilldesk.skills.files import File
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.store import content
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, CopyKey, Decision, Skill, now
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.secrets import masked

_CLOCK_DRIFT = timedelta(days=1)


def believable(timestamp: float | None) -> datetime | None:
    """Authors set their own commit dates."""
    if timestamp is None or not 0 < timestamp < (now() + _CLOCK_DRIFT).timestamp():
        return None
    return min(datetime.fromtimestamp(timestamp, UTC), now())


def take_in(
    session: Session, source_id: int, snapshots: Sequence[Snapshot], vanished: Collection[str] = ()
) -> tuple[list[Candidate], Counter[str]]:
    """Each snapshot's candidate, and how many were new, changed or unchanged. Safe to repeat.

    `vanished` are the source's paths that no longer hold a skill, from which one may have moved.
    """
    skills = _skills_of(session, source_id, snapshots, vanished)
    known: dict[int, list[Candidate]] = {skill.id: [] for skill in skills}
    for candidate in session.exec(select(Candidate).where(col(Candidate.skill_id).in_(list(known)))):
        known[candidate.skill_id].append(candidate)
    counts, candidates, stored = Counter[str](), [], dict[str, list[File]]()
    for snapshot, skill in zip(snapshots, skills, strict=True):
        earlier = known[skill.id]
        same = next((candidate for candidate in earlier if candidate.digest == snapshot.digest), None)
        refused = None if same else refused_as_own(earlier, snapshot.own_digest or snapshot.digest)
        is_unchanged = bool(refused) or (same is not None and skill.digest == snapshot.digest and not same.pruned)
        counts["unchanged" if is_unchanged else "changed" if earlier else "new"] += 1
        if refused or not is_unchanged:
            for candidate in earlier:
                if (state := after_crawl(candidate.state, is_upstream=candidate is same)) != candidate.state:
                    candidate.state, candidate.snoozed_until = state, None
        candidates.append(refused or (_refreshed(same, snapshot) if same else _new_candidate(skill, snapshot)))
        stored |= {} if refused else {snapshot.digest: snapshot.files}
        skill.path, skill.name, skill.digest = snapshot.path, snapshot.name, snapshot.digest
        skill.version, skill.gone, skill.looked_at = snapshot.version, False, snapshot.looked_at
    session.add_all(candidates)
    if counts["new"] or counts["changed"]:
        queue_changed(session)
    content.save_revisions(session, stored)
    content.save_blobs(session, (snapshot.licence_file for snapshot in snapshots if snapshot.licence_file))
    session.flush()
    return candidates, counts


def _skills_of(
    session: Session, source_id: int, snapshots: Sequence[Snapshot], vanished: Collection[str]
) -> list[Skill]:
    def at(paths: Sequence[str]) -> list[Skill]:
        own = select(Skill).where(Skill.source_id == source_id)
        return [
            skill for some in content.batches(paths) for skill in session.exec(own.where(col(Skill.path).in_(some)))
        ]

    by_path = {skill.path: skill for skill in at([snapshot.path for snapshot in snapshots])}
    unplaced = [snapshot for snapshot in snapshots if snapshot.path not in by_path]
    movable = {skill.id: skill for skill in at(list(vanished))} if unplaced else {}
    for trait in ("digest", "name"):
        by_trait = {(skill.kind, getattr(skill, trait)): skill for skill in movable.values()}
        for snapshot in unplaced:
            if snapshot.path not in by_path and (
                moved := by_trait.pop((snapshot.kind, getattr(snapshot, trait)), None)
            ):
                by_path[snapshot.path] = movable.pop(moved.id)
    for skill, snapshot in renames(session, movable.values(), [new for new in unplaced if new.path not in by_path]):
        by_path[snapshot.path] = skill
    for snapshot in unplaced:
        if snapshot.path not in by_path:
            skill = Skill(source_id=source_id, path=snapshot.path, kind=snapshot.kind, name=snapshot.name, digest="")
            by_path[snapshot.path] = skill
            session.add(skill)
    session.flush()
    return [by_path[snapshot.path] for snapshot in snapshots]


def _new_candidate(skill: Skill, snapshot: Snapshot) -> Candidate:
    return Candidate(
        skill_id=skill.id,
        source_id=skill.source_id,
        digest=snapshot.digest,
        kind=snapshot.kind,
        name=snapshot.name,
        description=masked(snapshot.description),
        path=snapshot.path,
        commit=snapshot.commit,
        last_change=believable(snapshot.last_change),
        licence=snapshot.licence,
        licence_sha256=snapshot.licence_file.sha256 if snapshot.licence_file else "",
        omitted=snapshot.omitted,
        own_digest=snapshot.own_digest,
        needs=snapshot.needs,
        rewrites=snapshot.rewrites,
        plugin=snapshot.plugin,
    )


def _refreshed(candidate: Candidate, snapshot: Snapshot) -> Candidate:
    """The same bytes, seen again. What surrounds them may have changed, which matters until they are decided."""
    surroundings = (snapshot.path, snapshot.omitted, snapshot.licence, snapshot.needs)
    if candidate.state in OPEN_STATES and (
        candidate.pruned or surroundings != (candidate.path, candidate.omitted, candidate.licence, candidate.needs)
    ):
        candidate.omitted, candidate.licence, candidate.rules = snapshot.omitted, snapshot.licence, ""
        candidate.licence_sha256 = snapshot.licence_file.sha256 if snapshot.licence_file else ""
        candidate.commit = snapshot.commit
    candidate.path, candidate.pruned, candidate.plugin = snapshot.path, False, snapshot.plugin
    candidate.needs, candidate.rewrites, candidate.own_digest = snapshot.needs, snapshot.rewrites, snapshot.own_digest
    return candidate


def prune(session: Session) -> None:
    """Drop the bytes of superseded revisions that nobody ever decided on. Their rows stay, as history."""
    decided = select(Decision.sequence).where(Decision.candidate_id == Candidate.id).exists()
    stale = (col(Candidate.state) == State.SUPERSEDED) & ~col(Candidate.pruned) & ~decided
    session.exec(delete(CopyKey).where(col(CopyKey.candidate_id).in_(select(Candidate.id).where(stale))))
    if session.exec(
        update(Candidate).where(stale).values(pruned=True, sketch=b"", rules="", needs=[], rewrites=[])
    ).rowcount:
        content.drop_unused(session)
