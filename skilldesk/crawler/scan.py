"""Storing what has changed in one tree. Each batch is a transaction, and repeating one changes nothing."""

import re
from collections.abc import Iterator

from sqlalchemy import delete, update
from sqlmodel import col, select

from skilldesk.crawler.report import CrawlReport
from skilldesk.errors import Unreadable
from skilldesk.progress import Progress
from skilldesk.queue.intake import take_in
from skilldesk.skills import layout, snapshot
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import sha256
from skilldesk.skills.findings import Skipped
from skilldesk.skills.layout import Found, Listing, Tree
from skilldesk.skills.limits import Limits
from skilldesk.skills.snapshot import Snapshot
from skilldesk.skills.text import storable
from skilldesk.store.content import batches
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Skill, Skip, Source
from skilldesk.store.vocabulary import SourceResult

_NAMED_LIMIT = re.compile(r"limits\.(\w+) \(([\d,]+)\)")
_BATCH_SKILLS = 400
_BATCH_BYTES = 32 * 1024**2


def reopen_skipped(db: Database, limits: Limits) -> None:
    """Have whatever a limit kept out read again, if that limit has changed. Each reason names its limit and value."""

    def is_outdated(reason: str) -> bool:
        named = _NAMED_LIMIT.search(reason)
        return bool(named and f"{getattr(limits, named[1], 0):,}" != named[2])

    with db.write() as session:
        for skip in session.exec(select(Skip).where(col(Skip.reason).contains("limits."))).all():
            if is_outdated(skip.reason):
                skip.version = session.get_one(Source, skip.source_id).fingerprint = ""
        for source in session.exec(select(Source).where(Source.result == SourceResult.MIRROR)).all():
            if is_outdated(source.detail):
                source.fingerprint = ""


def fingerprint(listing: Listing, found: list[Found]) -> str:
    manifests = layout.plugin_manifests(listing)
    # A manifest may name any Markdown file as a subagent.
    named = [path for path in listing if path.lower().endswith(".md")] if manifests else []
    versions = [item.version for item in found] + [layout.version_of(listing, manifests + named)]
    return sha256("".join(versions).encode())


def scan(desk: Desk, source: Source, tree: Tree, unlisted: dict[str, str], progress: Progress) -> CrawlReport:
    limits, report = desk.settings.limits, CrawlReport(sources=1)
    with desk.db.read() as session:
        stored = session.exec(select(Skill.path, Skill.version, Skill.gone).where(Skill.source_id == source.id)).all()
        skips = dict(session.exec(select(Skip.path, Skip.version).where(Skip.source_id == source.id)).all())
    versions = {path: version for path, version, gone in stored if not gone and path not in skips}

    def is_stale(item: Found) -> bool:
        is_skipped = skips.get(_path_key(item.path), "").endswith(item.version)
        return versions.get(item.path) != item.version and not is_skipped and item.is_within(source.folders)

    def fetch(items: list[Found], also: list[str]) -> None:
        tree.fetch({*also, *(path for item in items for path in snapshot.paths_to_fetch(tree.listing, item, limits))})

    # One download brings the manifests and nearly always everything else that is needed.
    found = layout.find(tree.listing, snapshot.agent_folders(tree))
    manifests = snapshot.readable_manifests(tree.listing)
    fetch(list(filter(is_stale, found)), manifests)
    if manifests:
        found = snapshot.find_all(tree)
        fetch([item for item in found if item.kind == Kind.AGENT and is_stale(item)], [])
    stale = list(filter(is_stale, found))
    report.unchanged = sum(versions.get(item.path) == item.version for item in found)
    present = {_path_key(item.path) for item in found}
    vanished = [path for path, _, _ in stored if path not in present]

    done = 0
    for snapshots, reasons in _read(tree, stale, limits):
        with desk.db.write() as session:
            counts = take_in(session, source.id, snapshots, vanished)[1]
            readable_again = [item.path for item in snapshots if item.path in skips]
            session.exec(delete(Skip).where(col(Skip.source_id) == source.id, col(Skip.path).in_(readable_again)))
            for item, reason in reasons:
                session.merge(Skip(source_id=source.id, path=_path_key(item.path), reason=reason, version=item.version))
        report.add(CrawlReport(counts["new"], counts["changed"], counts["unchanged"]))
        done += len(snapshots) + len(reasons)
        progress(f"Reading {source.location}: {done:,} of {len(stale):,}")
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


def _path_key(path: str) -> str:
    """A path as it is stored, even one that is skipped for its length or its bytes."""
    path = storable(path)
    return path if len(path.encode()) <= snapshot.LONGEST_PATH else f"{path[:200]}…{sha256(path.encode())[:16]}"


def skipped(db: Database, source: Source) -> list[Skipped]:
    with db.read() as session:
        skips = select(Skip.path, Skip.reason).where(Skip.source_id == source.id, Skip.reason != "")
        return [Skipped(source.location, path, reason) for path, reason in sorted(session.exec(skips))]


def _read(tree: Tree, items: list[Found], limits: Limits) -> Iterator[tuple[list[Snapshot], list[tuple[Found, str]]]]:
    snapshots: list[Snapshot] = []
    reasons: list[tuple[Found, str]] = []
    size = 0
    for item in items:
        try:
            if taken := snapshot.take(tree, item, limits):
                snapshots.append(taken)
                size += sum(len(file.data) for file in taken.files)
            else:
                reasons.append((item, ""))
        except Unreadable as error:
            reasons.append((item, storable(str(error))))
        if len(snapshots) + len(reasons) >= _BATCH_SKILLS or size > _BATCH_BYTES or item is items[-1]:
            yield snapshots, reasons
            snapshots, reasons, size = [], [], 0
