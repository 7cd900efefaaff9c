"""Crawling one source, and the sources that a person names."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.crawler import scan
from skilldesk.crawler.addresses import without_credentials
from skilldesk.crawler.changes import LastCrawl, is_stored, note_lower_limits, reopen_skipped
from skilldesk.crawler.hosts.git_host import GitHost, HostStopped, RateLimited, Unavailable
from skilldesk.crawler.hosts.github import host_of
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.report import CrawlReport, NamedCandidate
from skilldesk.crawler.watching import watch
from skilldesk.errors import SkilldeskError
from skilldesk.git.remote import clear_leftovers
from skilldesk.git.tree import GitTree
from skilldesk.progress import Progress, quietly
from skilldesk.queue.intake import offer_again, prune
from skilldesk.queue.suggested import pointed_at
from skilldesk.skills.findings import Skipped
from skilldesk.skills.reading import layout
from skilldesk.skills.reading.folder import FolderTree
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Skill, Source, now
from skilldesk.store.vocabulary import SourceKind, SourceResult, Standing

NO_COMMITS = "Its default branch has no commits."
# Stands for the head of a source that is being read, since it matches no commit.
_HALF_READ = "partial"
# How long a discovered source waits for its next look, for each day that its skills have not changed.
_WAIT_PER_QUIET_DAY = 0.25
_LONGEST_WAIT = timedelta(days=90)


def crawl_named(desk: Desk, names: Sequence[str], progress: Progress = quietly) -> CrawlReport:
    """Only the command line may call this, since it may use the person's own git credentials."""
    reopen_skipped(desk.db, desk.settings.limits)
    github = GitHubApi(desk)
    report = CrawlReport()
    for name in dict.fromkeys(names):
        shown = without_credentials(name)
        progress(f"Crawling {shown}")
        try:
            source, address = watch(desk, github, name, with_login=True)
        except SkilldeskError as error:
            report.fail(shown, error)
            report.partial |= isinstance(error, HostStopped)
            continue
        report.add(crawl_source(desk, github, source.id, progress, just_identified=True))
        if address.ref or address.folder:
            with desk.db.read() as session:
                found = pointed_at(session, source.id, address.folder)
            report.candidates += [NamedCandidate(item.id, item.name, item.state) for item in found]
    tidy(desk)
    return report


def tidy(desk: Desk) -> None:
    clear_leftovers(desk.home.scratch, desk.settings.limits)
    with desk.db.write() as session:
        offer_again(session)
        prune(session)


def crawl_source(
    desk: Desk, github: GitHubApi, source_id: int, progress: Progress = quietly, *, just_identified: bool = False
) -> CrawlReport:
    """The source's own faults are not raised, but recorded on it and reported."""
    with desk.db.read() as session:
        source = session.get_one(Source, source_id)
    report = CrawlReport()
    # A run lists its sources before it starts on them, and a person may have stopped one since.
    if source.standing in (Standing.REMOVED, Standing.BLOCKED):
        return report
    note_lower_limits(desk.db, desk.settings.limits)
    is_folder = source.kind == SourceKind.FOLDER
    try:
        if not is_folder:
            return _crawl_repository(desk, host_of(desk, github, source), source, progress, just_identified)
        tree = FolderTree(Path(source.location), desk.settings.limits)
        report = scan.scan(desk, source, tree, tree.unlisted, progress)
        record_result(desk.db, source, SourceResult.OK)
    except HostStopped as error:
        # Other sources may need nothing of a spent allowance.
        report.is_cut_off = not isinstance(error, RateLimited) or error is github.git_stopped
        report.stop_short(error, "GitHub" if report.is_cut_off else source.location)
    except Unavailable as error:
        # That a repository has gone is news once. The list of sources goes on saying so.
        if just_identified or error.result != source.result:
            report.fail(source.location, error)
        record_result(desk.db, source, error.result, str(error))
    except (SkilldeskError, OSError) as error:
        report.fail(source.location, error)
        is_gone = is_folder and not Path(source.location).exists()
        record_result(desk.db, source, SourceResult.GONE if is_gone else SourceResult.FAILED, str(error))
    return report


def record_result(db: Database, source: Source, result: SourceResult, detail: str = "", **values: object) -> None:
    with db.write() as session:
        set_result(session.get_one(Source, source.id), result, detail, **values)


def set_result(source: Source, result: SourceResult, detail: str, **values: object) -> None:
    source.sqlmodel_update({"result": result, "detail": detail, "checked_at": now(), "new_head": "", **values})
    quiet_for = now() - (source.changed_at or source.first_seen)
    if result == SourceResult.FAILED:
        quiet_for = timedelta(0)
    # A day early, so that the run on that day finds it due whatever the hour.
    source.due_at = now() + min(quiet_for * _WAIT_PER_QUIET_DAY, _LONGEST_WAIT) - timedelta(days=1)


def count_skills(session: Session, source_ids: Collection[int]) -> int:
    return session.exec(select(func.count()).where(col(Skill.source_id).in_(source_ids), ~col(Skill.gone))).one()


def _crawl_repository(desk: Desk, host: GitHost, source: Source, progress: Progress, identified: bool) -> CrawlReport:
    """A failure or a changed skill under a name is believed only once the host confirms whose the name is."""
    db = desk.db
    head = "" if identified else source.new_head
    # A poll has asked by id.
    identified = identified or bool(head)
    try:
        head = head or host.head(source)
    except HostStopped:
        raise
    except SkilldeskError:
        if identified or not (moved := _moved(host, source)):
            raise
        return _crawl_repository(desk, host, moved, progress, identified=True)
    if is_stored(source, head):
        return _unchanged(db, source, head)
    with ExitStack() as stack:
        tree = stack.enter_context(host.tree(source, head)) if head else None
        if tree and (settled := _settled_by_listing(desk, source, head, tree.listing)):
            return settled
        moved = _moved(host, source) if source.head and not identified else None
        if not moved:
            return _read(desk, source, tree, progress)
    return _crawl_repository(desk, host, moved, progress, identified=True)


def _moved(host: GitHost, source: Source) -> Source | None:
    """Returns the source if it has another name now."""
    confirmed = host.confirmed(source)
    return confirmed if confirmed.location != source.location else None


def _read(desk: Desk, source: Source, tree: GitTree | None, progress: Progress) -> CrawlReport:
    db = desk.db
    if not tree:
        record_result(db, source, SourceResult.EMPTY, NO_COMMITS, head="")
        return CrawlReport(sources=1)
    # Cleared first: if this crawl is cut off and upstream then goes back, the old values would be untrue.
    half_read = {"head": _HALF_READ if source.head else "", "fingerprint": "", "new_head": tree.commit}
    record_result(db, source, source.result, source.detail, changed_at=now(), **half_read)
    report = scan.scan(desk, source, tree, {}, progress)
    fingerprint = LastCrawl.of(db, source).fingerprint(tree.listing, layout.find(tree.listing))
    record_result(db, source, SourceResult.OK, head=tree.commit, fingerprint=fingerprint)
    return report


def _settled_by_listing(desk: Desk, source: Source, head: str, listing: layout.Listing) -> CrawlReport | None:
    """Returns a report if the paths alone show that no file need be downloaded."""
    found = layout.find(listing)
    fingerprint = LastCrawl.of(desk.db, source).fingerprint(listing, found)
    if fingerprint == source.fingerprint:
        return _unchanged(desk.db, source, head)
    most = desk.settings.limits.discovered_skills
    if source.standing == Standing.DISCOVERED and len(found) > most:
        reason = (
            f"it holds {len(found):,} skills, more than limits.discovered_skills ({most:,}), "
            "so it is taken for a mirror; name it to `skilldesk crawl` to read it"
        )
        record_result(desk.db, source, SourceResult.MIRROR, reason, head=head, fingerprint=fingerprint)
        return CrawlReport(sources=1, skipped=[Skipped(source.location, "", reason)])
    if not (found or source.head or layout.plugin_manifests(listing) or layout.submodules_for_skills(listing)):
        record_result(desk.db, source, SourceResult.OK, "It holds no skills.", head=head, fingerprint=fingerprint)
        return CrawlReport(sources=1)
    return None


def _unchanged(db: Database, source: Source, head: str) -> CrawlReport:
    if source.result == SourceResult.MIRROR:
        record_result(db, source, source.result, source.detail, head=head)
    else:
        record_result(db, source, SourceResult.OK, head=head)
    with db.read() as session:
        count = count_skills(session, [source.id])
    return CrawlReport(unchanged=count, sources=1, skipped=scan.skipped(db, source))
