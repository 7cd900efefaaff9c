"""Crawling one source, and the sources that a person names."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import func
from sqlmodel import col, select

from skilldesk.crawler import scan
from skilldesk.crawler.addresses import without_credentials
from skilldesk.crawler.hosts.git_host import GitHost, HostStopped, Unavailable
from skilldesk.crawler.hosts.github import host_of
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.report import CrawlReport, Pointed
from skilldesk.crawler.watching import watch
from skilldesk.errors import SkilldeskError
from skilldesk.git.refs import refs_of
from skilldesk.git.remote import clear_leftovers
from skilldesk.git.tree import GitTree
from skilldesk.progress import Progress, quietly
from skilldesk.queue.intake import prune
from skilldesk.queue.suggested import pointed_at
from skilldesk.skills.findings import Skipped
from skilldesk.skills.reading import layout
from skilldesk.skills.reading.folder import FolderTree
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Skill, Source, now
from skilldesk.store.vocabulary import SourceKind, SourceResult, Standing


def crawl_named(desk: Desk, names: Sequence[str], progress: Progress = quietly) -> CrawlReport:
    """For the command line alone, since the person's own git credentials may be used."""
    scan.reopen_skipped(desk.db, desk.settings.limits)
    github, report = GitHubApi(desk.db, desk.settings.github), CrawlReport()
    for name in dict.fromkeys(names):
        shown = without_credentials(name)
        progress(f"Crawling {shown}")
        try:
            source, address = watch(desk, github, name, with_login=True)
        except SkilldeskError as error:
            report.fail(shown, error)
            report.partial |= isinstance(error, HostStopped)
        else:
            report.add(crawl_source(desk, github, source.id, progress, just_identified=True))
            if address.ref or address.folder:
                with desk.db.read() as session:
                    found = pointed_at(session, source.id, address.folder)
                report.candidates += [Pointed(item.id, item.name, item.state) for item in found]
    tidy(desk)
    return report


def tidy(desk: Desk) -> None:
    clear_leftovers(desk.home.scratch, desk.settings.limits)
    with desk.db.write() as session:
        prune(session)


def crawl_source(
    desk: Desk, github: GitHubApi, source_id: int, progress: Progress = quietly, *, just_identified: bool = False
) -> CrawlReport:
    """Never raises for the source's own faults: they are recorded on it and reported."""
    with desk.db.read() as session:
        source = session.get_one(Source, source_id)
    # A run lists its sources before it starts on them, and a person may have stopped one since.
    if source.standing in (Standing.REMOVED, Standing.BLOCKED):
        return CrawlReport()
    report = CrawlReport()
    try:
        if source.kind == "folder":
            tree = FolderTree(Path(source.location), desk.settings.limits)
            report = scan.scan(desk, source, tree, tree.unlisted, progress)
            record_result(desk.db, source, SourceResult.OK)
        else:
            report = _crawl_repository(desk, host_of(desk, github, source), source, progress, just_identified)
    except HostStopped as error:
        report.fail("GitHub", error)
        report.partial = True
    except (SkilldeskError, OSError) as error:
        result = error.result if isinstance(error, Unavailable) else SourceResult.FAILED
        # That a repository has gone is news once. The list of sources goes on saying so.
        if just_identified or not isinstance(error, Unavailable) or result != source.result:
            report.fail(source.location, error)
        is_missing_folder = source.kind == SourceKind.FOLDER and not Path(source.location).exists()
        record_result(desk.db, source, SourceResult.GONE if is_missing_folder else result, str(error))
    return report


def record_result(db: Database, source: Source, result: SourceResult, detail: str = "", **values: str) -> None:
    with db.write() as session:
        stored = session.get_one(Source, source.id)
        stored.sqlmodel_update({"result": result, "detail": detail, "checked_at": now(), "new_head": "", **values})


def is_current(source: Source, head: str) -> bool:
    return head == source.head and bool(source.fingerprint)


def _head(host: GitHost, source: Source, identified: bool) -> tuple[Source, str]:
    """The source's head through git. A change under a name is believed only once the host confirms whose it is."""
    failure, head = None, ""
    try:
        with host.open(source) as origin:
            head = refs_of(origin, only_head=not source.ref).commit_of(source.ref)
    except HostStopped:
        raise
    except SkilldeskError as error:
        failure = error
    is_unchanged = not failure and (not source.head or head == source.head)
    if not identified and not is_unchanged and (confirmed := host.confirmed(source)).location != source.location:
        return _head(host, confirmed, True)
    if failure:
        raise failure
    return source, head


def _crawl_repository(desk: Desk, host: GitHost, source: Source, progress: Progress, identified: bool) -> CrawlReport:
    source, head = (source, source.new_head) if source.new_head and not identified else _head(host, source, identified)
    if not head:
        record_result(desk.db, source, SourceResult.EMPTY, "Its default branch has no commits.", head="")
        return CrawlReport(sources=1)
    if is_current(source, head):
        return _unchanged(desk.db, source, head)
    listing = host.listing(source, head)
    if listing is not None and (settled := _settled_by_listing(desk, source, head, listing)):
        return settled
    with host.open(source) as origin, closing(GitTree(origin, head, listing)) as tree:
        if listing is None and (settled := _settled_by_listing(desk, source, head, tree.listing)):
            return settled
        # Cleared first: if this crawl is cut off and upstream then goes back, the old values would be untrue.
        record_result(
            desk.db, source, source.result, source.detail, head=source.head and "partial", fingerprint="", new_head=head
        )
        report = scan.scan(desk, source, tree, {}, progress)
        fingerprint = scan.fingerprint(desk.db, source, tree.listing, layout.find(tree.listing))
    record_result(desk.db, source, SourceResult.OK, head=head, fingerprint=fingerprint)
    return report


def _settled_by_listing(desk: Desk, source: Source, head: str, listing: layout.Listing) -> CrawlReport | None:
    """A report, where the paths alone show that no file need be downloaded."""
    limits = desk.settings.limits
    if len(listing) > limits.repository_entries:
        raise SkilldeskError(f"It holds more than limits.repository_entries ({limits.repository_entries:,}).")
    found = layout.find(listing)
    fingerprint = scan.fingerprint(desk.db, source, listing, found)
    # Format 1 put a stamp of the limits in front.
    if source.fingerprint.endswith(fingerprint):
        return _unchanged(desk.db, source, head)
    if source.standing == Standing.DISCOVERED and len(found) > limits.discovered_skills:
        reason = (
            f"it holds {len(found):,} skills, more than limits.discovered_skills ({limits.discovered_skills:,}), "
            "so it is taken for a mirror; name it to `skilldesk crawl` to read it"
        )
        record_result(desk.db, source, SourceResult.MIRROR, reason, head=head, fingerprint=fingerprint)
        return CrawlReport(sources=1, skipped=[Skipped(source.location, "", reason)])
    if not found and not source.head and not layout.plugin_manifests(listing):
        record_result(desk.db, source, SourceResult.OK, "It holds no skills.", head=head, fingerprint=fingerprint)
        return CrawlReport(sources=1)
    return None


def _unchanged(db: Database, source: Source, head: str) -> CrawlReport:
    result = (SourceResult.MIRROR, source.detail) if source.result == SourceResult.MIRROR else (SourceResult.OK, "")
    record_result(db, source, *result, head=head)
    with db.read() as session:
        count = session.exec(select(func.count()).where(Skill.source_id == source.id, ~col(Skill.gone))).one()
    return CrawlReport(unchanged=count, sources=1, skipped=scan.skipped(db, source))
