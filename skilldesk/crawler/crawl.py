"""Crawling one source, and the sources that a person names."""

import base64
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from sqlalchemy import func
from sqlmodel import col, select

from skilldesk.crawler import scan, sources
from skilldesk.crawler.github import GitHub, GitHubStopped, RateLimited, Unavailable
from skilldesk.crawler.report import CrawlReport
from skilldesk.errors import SkilldeskError
from skilldesk.git.remote import Remote, clear_leftovers, open_remote
from skilldesk.git.tree import GitTree
from skilldesk.progress import Progress, quietly
from skilldesk.queue.intake import prune
from skilldesk.settings.keys import secret
from skilldesk.skills import layout
from skilldesk.skills.folder import FolderTree
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Skill, Source, now


def crawl_named(desk: Desk, names: Sequence[str], progress: Progress = quietly) -> CrawlReport:
    github, report = GitHub(desk), CrawlReport()
    for name in dict.fromkeys(names):
        shown = sources.without_credentials(name)
        progress(f"Crawling {shown}")
        try:
            source = sources.watch(desk, github, name)
        except SkilldeskError as error:
            report.fail(shown, error)
            report.partial |= isinstance(error, GitHubStopped)
        else:
            report.add(crawl_source(desk, github, source.id, progress, just_identified=True))
    tidy(desk)
    return report


def tidy(desk: Desk) -> None:
    clear_leftovers(desk.home.scratch, desk.settings.limits)
    with desk.db.write() as session:
        prune(session)


def crawl_source(
    desk: Desk, github: GitHub, source_id: int, progress: Progress = quietly, *, just_identified: bool = False
) -> CrawlReport:
    """Never raises for the source's own faults: they are recorded on it and reported."""
    with desk.db.read() as session:
        source = session.get_one(Source, source_id)
    report = CrawlReport()
    try:
        if source.kind == "folder":
            tree = FolderTree(Path(source.location), desk.settings.limits)
            report = scan.scan(desk, source, tree, tree.unlisted, progress)
            record_result(desk, source, "ok")
        else:
            report = _crawl_repository(desk, github, source, progress, just_identified)
    except GitHubStopped as error:
        report.fail("GitHub", error)
        report.partial = True
    except (SkilldeskError, OSError) as error:
        report.fail(source.location, error)
        result = error.result if isinstance(error, Unavailable) else "failed"
        is_missing_folder = source.kind == "folder" and not Path(source.location).exists()
        record_result(desk, source, "gone" if is_missing_folder else result, str(error))
    return report


def record_result(desk: Desk, source: Source, result: str, detail: str = "", **values: Any) -> None:
    with desk.db.write() as session:
        stored = session.get_one(Source, source.id)
        stored.sqlmodel_update({"result": result, "detail": detail, "checked_at": now(), "new_head": ""} | values)


def is_current(desk: Desk, source: Source, head: str) -> bool:
    return head == source.head and source.fingerprint.startswith(scan.limits_stamp(desk.settings.limits))


def _remote(desk: Desk, source: Source) -> AbstractContextManager[Remote]:
    github = desk.settings.github.url
    url, config = f"{github}/{source.location}.git" if source.kind == "github" else source.location, {}
    if (token := secret("GITHUB_TOKEN")) and url.startswith(f"{github}/"):
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # After a redirect git would send the header on to the new host.
        config = {f"http.{github}/.extraHeader": f"Authorization: Basic {basic}", "http.followRedirects": "false"}
    return open_remote(url, desk.home.scratch, desk.settings.limits, config)


def _head(desk: Desk, github: GitHub, source: Source, identified: bool) -> tuple[Source, str]:
    """The source's head through git. A change under a GitHub name is believed only once its id is confirmed."""
    failure, head = None, ""
    try:
        with _remote(desk, source) as origin:
            head = origin.head()
    except SkilldeskError as error:
        failure = error
    is_unchanged = not failure and (not source.head or head == source.head)
    if source.kind == "github" and not identified and not is_unchanged:
        github_id = source.key.rpartition(":")[2]
        repository = github.repository(int(github_id) if source.node_id else source.location)
        with desk.db.write() as session:
            confirmed = sources.record_repository(session, github, repository)
        if confirmed.location != source.location:
            return _head(desk, github, confirmed, True)
    if failure:
        raise failure
    return source, head


def _crawl_repository(desk: Desk, github: GitHub, source: Source, progress: Progress, identified: bool) -> CrawlReport:
    limits = desk.settings.limits
    source, head = (
        (source, source.new_head) if source.new_head and not identified else _head(desk, github, source, identified)
    )
    if not head:
        record_result(desk, source, "empty", "Its default branch has no commits.", head="")
        return CrawlReport(sources=1)
    if is_current(desk, source, head):
        return _unchanged(desk, source, head)
    listing = None
    if source.kind == "github" and github.has_token:
        try:
            listing = github.listing(source.location, head)
        except RateLimited:
            # git alone is enough for a source that a person asked for; the rest wait for the sizes.
            if source.standing != "watched":
                raise
    if listing is not None and (settled := _settled_by_listing(desk, source, head, listing)):
        return settled
    with _remote(desk, source) as origin, closing(GitTree(origin, head, listing)) as tree:
        if listing is None and (settled := _settled_by_listing(desk, source, head, tree.listing)):
            return settled
        # Cleared first: if this crawl is cut off and upstream then goes back, the old values would be untrue.
        record_result(
            desk, source, source.result, source.detail, head=source.head and "partial", fingerprint="", new_head=head
        )
        report = scan.scan(desk, source, tree, {}, progress)
        fingerprint = scan.fingerprint(tree.listing, layout.find(tree.listing), limits)
    record_result(desk, source, "ok", head=head, fingerprint=fingerprint)
    return report


def _settled_by_listing(desk: Desk, source: Source, head: str, listing: layout.Listing) -> CrawlReport | None:
    """A report, where the paths alone show that no file need be downloaded."""
    limits = desk.settings.limits
    if len(listing) > limits.repository_entries:
        raise SkilldeskError(f"It holds more than limits.repository_entries ({limits.repository_entries:,}).")
    found = layout.find(listing)
    fingerprint = scan.fingerprint(listing, found, limits)
    if fingerprint == source.fingerprint:
        return _unchanged(desk, source, head)
    if source.standing == "discovered" and len(found) > limits.discovered_skills:
        reason = (
            f"it holds {len(found):,} skills, more than limits.discovered_skills ({limits.discovered_skills:,}), "
            "so it is taken for a mirror; name it to `skilldesk crawl` to read it"
        )
        record_result(desk, source, "mirror", reason, head=head, fingerprint=fingerprint)
        return CrawlReport(sources=1, skipped=[{"source": source.location, "path": "", "reason": reason}])
    if not found and not source.head and not layout.plugin_manifests(listing):
        record_result(desk, source, "ok", "It holds no skills.", head=head, fingerprint=fingerprint)
        return CrawlReport(sources=1)
    return None


def _unchanged(desk: Desk, source: Source, head: str) -> CrawlReport:
    result = ("mirror", source.detail) if source.result == "mirror" else ("ok", "")
    record_result(desk, source, *result, head=head)
    with desk.db.read() as session:
        count = session.exec(select(func.count()).where(Skill.source_id == source.id, ~col(Skill.gone))).one()
    return CrawlReport(unchanged=count, sources=1, skipped=scan.skipped(desk, source))
