"""Storing what has changed in one tree. Each batch is a transaction, and repeating one changes nothing."""

import re
from collections.abc import Iterator

from sqlalchemy import String, cast, delete, update
from sqlmodel import Session, col, select

from skilldesk.crawler.report import CrawlReport
from skilldesk.errors import Unreadable
from skilldesk.progress import Count, Progress
from skilldesk.queue.intake import take_in
from skilldesk.skills.files import sha256
from skilldesk.skills.findings import Skipped
from skilldesk.skills.limits import Limits
from skilldesk.skills.needs.bundle import CUT_SHORT, take_whole
from skilldesk.skills.needs.neighbourhood import Neighbourhood, Paths
from skilldesk.skills.reading import layout, snapshot
from skilldesk.skills.reading.layout import Found, Listing, Tree
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.store.content import batches
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Candidate, Entry, Skill, Skip, Source
from skilldesk.store.vocabulary import SourceResult
from skilldesk.text.display import storable

_NAMED_LIMIT = re.compile(r"limits\.(\w+) \(([\d,]+)\)")
_BATCH_SKILLS = 400
_BATCH_BYTES = 32 * 1024**2


def reopen_skipped(db: Database, limits: Limits) -> None:
    """Have whatever a limit kept out read again, if that limit has changed. Each reason names its limit and value."""

    def is_outdated(reason: str) -> bool:
        named = _NAMED_LIMIT.search(reason)
        return bool(named and f"{getattr(limits, named[1], 0):,}" != named[2])

    with db.write() as session:
        _reopen_cut_short(session, limits)
        for skip in session.exec(select(Skip).where(col(Skip.reason).contains("limits."))).all():
            if is_outdated(skip.reason):
                skip.version = session.get_one(Source, skip.source_id).fingerprint = ""
        for source in session.exec(select(Source).where(Source.result == SourceResult.MIRROR)).all():
            if is_outdated(source.detail):
                source.fingerprint = ""


def _reopen_cut_short(session: Session, limits: Limits) -> None:
    carried = {"files": limits.carried_files, "bytes": limits.carried_bytes}
    if marker(session, "carried-limits", dict[str, int]) != carried:
        set_marker(session, "carried-limits", carried)
        for skill in session.exec(select(Skill).where(cast(Skill.looked_at, String).contains(CUT_SHORT))).all():
            skill.version = session.get_one(Source, skill.source_id).fingerprint = ""


def _looked_at(db: Database, source: Source) -> dict[str, list[str]]:
    with db.read() as session:
        rows = session.exec(select(Skill.path, Skill.looked_at).where(Skill.source_id == source.id))
        return {path: list(places) for path, places in rows}


def fingerprint(db: Database, source: Source, listing: Listing, found: list[Found]) -> str:
    manifests, paths, looked_at = layout.plugin_manifests(listing), Paths(listing, found), _looked_at(db, source)
    # A manifest may name any Markdown file as a subagent.
    named = [path for path in listing if path.lower().endswith(".md")] if manifests else []
    versions = [paths.version(item, looked_at.get(item.path, [])) for item in found]
    return sha256("".join([*versions, layout.version_of(listing, manifests + named)]).encode())


def scan(desk: Desk, source: Source, tree: Tree, unlisted: dict[str, str], progress: Progress) -> CrawlReport:
    limits, report, looked_at = desk.settings.limits, CrawlReport(sources=1), _looked_at(desk.db, source)
    with desk.db.read() as session:
        columns = select(Skill.path, Skill.version, Skill.gone, Skill.name)
        stored = session.exec(columns.where(Skill.source_id == source.id)).all()
        skips = dict(session.exec(select(Skip.path, Skip.version).where(Skip.source_id == source.id)).all())
    versions = {path: version for path, version, gone, _ in stored if not gone and path not in skips}
    found = layout.find(tree.listing, snapshot.agent_folders(tree))
    around = Neighbourhood(tree, found, limits, {path: name for path, _, gone, name in stored if not gone})

    kept = _admitted_or_required(desk.db, source, found)

    def is_current(item: Found) -> bool:
        return versions.get(item.path) == around.paths.version(item, looked_at.get(item.path, []))

    def is_unread(item: Found) -> bool:
        return not is_current(item) and not skips.get(_path_key(item.path), "").endswith(item.version)

    def stale_among(items: list[Found]) -> list[Found]:
        return [item for item in items if is_unread(item) and (item.path in kept or item.is_within(source.folders))]

    # One download brings the manifests and nearly always everything else that is needed.
    stale, manifests = stale_among(found), snapshot.readable_manifests(tree.listing)
    carried = around.paths.among({place for item in stale for place in looked_at.get(item.path, [])})
    around.fetch_skills(
        stale, [*manifests, *(p for p in carried if (tree.listing[p].size or 0) <= limits.carried_bytes)]
    )
    if manifests:
        around.found = found = snapshot.find_all(tree)
        stale = stale_among(found)
    report.unchanged = sum(map(is_current, found))
    present = {_path_key(item.path) for item in found}
    vanished = [path for path, *_ in stored if path not in present]
    # Outside the folders that were named, only what those require is read.
    unasked = {item.path: item for item in found if source.folders and is_unread(item) and item not in stale}

    done = 0
    while stale:
        around.fetch_skills(stale)
        required: list[Found] = []
        for snapshots, reasons in _read(around, stale):
            with desk.db.write() as session:
                counts = take_in(session, source.id, snapshots, vanished)[1]
                readable_again = [item.path for item in snapshots if item.path in skips]
                session.exec(delete(Skip).where(col(Skip.source_id) == source.id, col(Skip.path).in_(readable_again)))
                for item, reason in reasons:
                    path = _path_key(item.path)
                    session.merge(Skip(source_id=source.id, path=path, reason=reason, version=item.version))
            report.add(CrawlReport(counts["new"], counts["changed"], counts["unchanged"]))
            needed = (need.path for item in snapshots for need in item.needs if need.is_entry and need.required)
            required += [unasked.pop(path) for path in needed if path in unasked]
            done += len(snapshots) + len(reasons)
            progress(Count(f"Reading {source.location}", done, max(done, len(stale))))
        stale = required
    with desk.db.write() as session:
        for paths in batches(vanished):
            session.exec(
                update(Skill).where(col(Skill.source_id) == source.id, col(Skill.path).in_(paths)).values(gone=True)
            )
        for paths in batches([path for path in skips if path not in present]):
            session.exec(delete(Skip).where(col(Skip.source_id) == source.id, col(Skip.path).in_(paths)))
        for path, reason in unlisted.items():
            session.merge(Skip(source_id=source.id, path=_path_key(path), reason=reason, version=""))
    report.skipped = skipped(desk.db, source)
    return report


def _admitted_or_required(db: Database, source: Source, found: list[Found]) -> set[str]:
    """The paths that stay current even outside the source's folders. What was only suggested is not among them."""
    if not source.folders:
        return set()
    with db.read() as session:
        own = Skill.source_id == source.id
        admitted = session.exec(select(Skill.path).join(Entry).where(own)).all()
        upstream = select(Skill.path, Candidate.needs).join(Candidate).where(own, Candidate.digest == Skill.digest)
        needs = dict(session.exec(upstream).all())
    pending = [*admitted, *(item.path for item in found if item.is_within(source.folders))]
    kept = set()
    while pending:
        path = pending.pop()
        if path not in kept:
            kept.add(path)
            pending += [need.path for need in needs.get(path, []) if need.is_entry and need.required]
    return kept


def _path_key(path: str) -> str:
    """A path as it is stored, even one that is skipped for its length or its bytes."""
    path = storable(path)
    return path if len(path.encode()) <= snapshot.LONGEST_PATH else f"{path[:200]}…{sha256(path.encode())[:16]}"


def skipped(db: Database, source: Source) -> list[Skipped]:
    with db.read() as session:
        skips = select(Skip.path, Skip.reason).where(Skip.source_id == source.id, Skip.reason != "")
        return [Skipped(source.location, path, reason) for path, reason in sorted(session.exec(skips))]


def _read(around: Neighbourhood, items: list[Found]) -> Iterator[tuple[list[Snapshot], list[tuple[Found, str]]]]:
    snapshots: list[Snapshot] = []
    reasons: list[tuple[Found, str]] = []
    size = 0
    for item in items:
        try:
            if taken := take_whole(around, item):
                snapshots.append(taken)
                size += sum(len(file.data) for file in taken.files)
            else:
                reasons.append((item, ""))
        except Unreadable as error:
            reasons.append((item, storable(str(error))))
        if len(snapshots) + len(reasons) >= _BATCH_SKILLS or size > _BATCH_BYTES or item is items[-1]:
            yield snapshots, reasons
            snapshots, reasons, size = [], [], 0
