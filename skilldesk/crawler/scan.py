"""Storing what has changed in one tree. Each batch is a transaction, and repeating one changes nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from skilldesk.crawler.addresses import without_credentials
from skilldesk.crawler.changes import LastCrawl, stored_path
from skilldesk.crawler.report import CrawlReport
from skilldesk.errors import Unreadable
from skilldesk.git.clone import Clone
from skilldesk.git.tree import GitTree
from skilldesk.progress import Count, Progress
from skilldesk.queue.intake import take_in
from skilldesk.skills.findings import Skipped
from skilldesk.skills.need import Need
from skilldesk.skills.needs.neighbourhood import Neighbourhood
from skilldesk.skills.needs.whole_skill import read_with_needs
from skilldesk.skills.reading import layout, snapshot
from skilldesk.skills.reading.layout import Found, Tree
from skilldesk.skills.reading.marketplaces import listed_plugins
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.skills.subjects import repository_in
from skilldesk.store.content import batches
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, Skill, Skip, Source
from skilldesk.text.display import one_line, storable

_BATCH_SKILLS = 400
_BATCH_BYTES = 32 * 1024**2


@dataclass
class _Batch:
    snapshots: list[Snapshot] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    count: int = 0
    size: int = 0


def scan(desk: Desk, source: Source, tree: Tree, unlisted: dict[str, str], progress: Progress) -> CrawlReport:
    """`unlisted` gives the reason for each path that the tree could not even list."""
    db = desk.db
    last = LastCrawl.of(db, source)
    names = {path: skill.name for path, skill in last.skills.items() if not skill.gone}
    around = Neighbourhood(tree, layout.find(tree.listing, snapshot.agent_folders(tree)), desk.settings.limits, names)
    stale, unasked = _plan(db, source, around, last)
    report = CrawlReport(sources=1, unchanged=sum(1 for item in around.found if last.is_current(item, around.paths)))
    present = {stored_path(item.path) for item in around.found}
    vanished = [path for path in last.skills if path not in present]
    done = 0
    history = _history_of(tree, source) if source.collection and stale else None
    while stale:
        around.fetch_skills(stale)
        required = []
        for batch in _read(around, source, stale):
            if history:
                _add_authors(history, batch.snapshots)
            with db.write() as session:
                _, counts = take_in(session, source.id, batch.snapshots, vanished)
                _delete_skips(session, source, [taken.path for taken in batch.snapshots if taken.path in last.skips])
                for skip in batch.skips:
                    session.merge(skip)
            report.add(CrawlReport(counts["new"], counts["changed"], counts["unchanged"]))
            for taken in batch.snapshots:
                required += [unasked.pop(path) for path in _required_paths(taken.needs) if path in unasked]
            done += batch.count
            progress(Count(f"Reading {source.location}", done, max(done, len(stale))))
        stale = required
    unlisted = unlisted | _pointed_to(source, around)
    inside = (path for item in around.found for path in item.members if path != item.path)
    report.nested = len(list(filter(layout.is_skill_file, inside)))
    with db.write() as session:
        for paths in batches(vanished):
            session.exec(
                update(Skill).filter_by(source_id=source.id).where(col(Skill.path).in_(paths)).values(gone=True)
            )
        _delete_skips(session, source, [path for path in last.skips if path not in present])
        for path, reason in unlisted.items():
            session.merge(Skip(source_id=source.id, path=stored_path(path), reason=reason, version=""))
    report.skipped = skipped(db, source)
    return report


def _history_of(tree: Tree, source: Source) -> GitTree | Clone:
    return tree if isinstance(tree, GitTree) else Clone(Path(source.location))


def _add_authors(history: GitTree | Clone, snapshots: list[Snapshot]) -> None:
    """Only the team's own source gets this, since it runs git once for each skill."""
    for taken in snapshots:
        found = history.authorship(taken) if isinstance(history, Clone) else history.authorship(taken.places)
        taken.author = found.author
        taken.commit = found.commit or taken.commit


def _pointed_to(source: Source, around: Neighbourhood) -> dict[str, str]:
    """Says where each part of the source is that lies in another repository. Only a person may widen the crawl so."""
    if source.folders:
        return {}
    in_skills = {path for item in around.found for path in item.members}
    submodules = (path for path in layout.submodules_for_skills(around.listing) if path not in in_skills)
    reasons = dict.fromkeys(submodules, "it is a submodule; name its repository to `skilldesk crawl` to read it")
    for plugin in listed_plugins(around.tree):
        if plugin.elsewhere and repository_in(plugin.elsewhere) != repository_in(source.location):
            place = one_line(without_credentials(plugin.elsewhere), 200)
            reason = f"this plugin is in {place}; name that to `skilldesk crawl` to read it"
            if plugin.is_package:
                reason = f"this plugin is the package {place}, and packages are not read"
            reasons[f"{plugin.manifest}#{one_line(plugin.name, 100)}"] = storable(reason)
    return reasons


def _plan(db: Database, source: Source, around: Neighbourhood, last: LastCrawl) -> tuple[list[Found], dict[str, Found]]:
    """Returns what is to be read; and, by path, what is outside the source's folders and read only if required."""
    kept = _admitted_or_required(db, source, around.found)

    def split_unread() -> tuple[list[Found], dict[str, Found]]:
        stale = []
        unasked = {}
        for item in around.found:
            if not last.is_unread(item, around.paths):
                continue
            if item.path in kept or item.is_within(source.folders):
                stale.append(item)
            else:
                unasked[item.path] = item
        return stale, unasked

    stale, unasked = split_unread()
    # One download brings the manifests and nearly always everything else that is needed.
    listing = around.tree.listing
    manifests = snapshot.readable_manifests(listing)
    carried = around.paths.among({place for item in stale for place in last.looked_at(item)})
    small = [path for path in carried if (listing[path].size or 0) <= around.limits.carried_bytes]
    around.fetch_skills(stale, [*manifests, *small])
    if not manifests:
        return stale, unasked
    around.found = snapshot.find_all(around.tree)
    return split_unread()


def _admitted_or_required(db: Database, source: Source, found: Iterable[Found]) -> set[str]:
    """Returns the paths that stay current even outside the source's folders. What was only suggested does not."""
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
            pending += _required_paths(needs.get(path, []))
    return kept


def _required_paths(needs: Iterable[Need]) -> list[str]:
    return [need.path for need in needs if need.is_entry and need.required]


def _read(around: Neighbourhood, source: Source, items: list[Found]) -> Iterator[_Batch]:
    batch = _Batch()
    for item in items:
        try:
            taken = read_with_needs(around, item)
            reason = ""
        except Unreadable as error:
            taken = None
            reason = storable(str(error))
        if taken:
            batch.snapshots.append(taken)
            batch.size += sum(len(file.data) for file in taken.files)
        else:
            batch.skips.append(
                Skip(source_id=source.id, path=stored_path(item.path), reason=reason, version=item.version)
            )
        batch.count += 1
        if batch.count >= _BATCH_SKILLS or batch.size > _BATCH_BYTES or item is items[-1]:
            yield batch
            batch = _Batch()


def _delete_skips(session: Session, source: Source, paths: list[str]) -> None:
    for some in batches(paths):
        session.exec(delete(Skip).filter_by(source_id=source.id).where(col(Skip.path).in_(some)))


def skipped(db: Database, source: Source) -> list[Skipped]:
    with db.read() as session:
        skips = select(Skip.path, Skip.reason).filter_by(source_id=source.id).where(Skip.reason != "")
        return [Skipped(source.location, path, reason) for path, reason in sorted(session.exec(skips))]
