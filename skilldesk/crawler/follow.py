"""Which followed sources need crawling today."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import func
from sqlmodel import col, select

from skilldesk.crawler import sources
from skilldesk.crawler.addresses import address_of, without_credentials
from skilldesk.crawler.crawl import is_current, record_result
from skilldesk.crawler.hosts.git_host import HostStopped, Unavailable
from skilldesk.crawler.hosts.github_api import GitHubApi, Repository
from skilldesk.crawler.hosts.github_names import id_of, record_repository
from skilldesk.crawler.reading_once import is_only_suggested
from skilldesk.crawler.report import CrawlReport
from skilldesk.crawler.watching import watch
from skilldesk.errors import SkilldeskError
from skilldesk.progress import Count, Progress
from skilldesk.store.content import batches
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Entry, Skill, Source, now
from skilldesk.store.vocabulary import SourceResult, Standing


def watch_defaults(desk: Desk, github: GitHubApi, report: CrawlReport) -> bool:
    """Each is added once, so that removing or blocking it lasts. Returns whether GitHub can be used."""
    settings = desk.settings.github
    # The names that come with skilldesk are github.com's, and would be strangers on another server.
    for name in settings.watch if github.host == "github.com" or "watch" in settings.model_fields_set else []:
        try:
            address = address_of(name, desk.settings)
            with desk.db.read() as session:
                known = sources.find_known(session, github, address)
                was_suggested = known and is_only_suggested(session, known)
            may_lack_it = known and known.standing == Standing.WATCHED and known.folders
            if not known or known.standing == Standing.DISCOVERED or may_lack_it or was_suggested:
                watch(desk, github, name)
        except HostStopped as error:
            report.fail("GitHub", error)
            report.partial = True
            return False
        except SkilldeskError as error:
            report.fail(without_credentials(name), error)
            if isinstance(error, Unavailable):
                with desk.db.write() as session:
                    gone = known or sources.add_source(session, github, address._replace(ref=""))
                    session.add(gone)
                    gone.standing, gone.result, gone.detail = Standing.WATCHED, error.result, str(error)
    return True


def watch_admitted(db: Database) -> None:
    """A suggested skill that the curator has admitted needs its updates. The rest of its source stays unread."""
    with db.write() as session:
        admitted = select(Source, Skill.path).select_from(Entry).join(Skill).join(Source)
        paths = defaultdict(list)
        for source, path in session.exec(admitted.where(Source.standing == Standing.REMOVED)).all():
            if is_only_suggested(session, source):
                paths[source.id].append(posixpath.dirname(path) or path)
        for number, folders in paths.items():
            source = session.get_one(Source, number)
            source.standing = Standing.WATCHED
            source.folders = sorted(set(folders))


def followed(desk: Desk, standing: Standing) -> list[Source]:
    """Longest unchecked first, so that partial runs take turns. Of new discoveries, only today's share."""
    with desk.db.read() as session:
        own = select(Source).where(Source.standing == standing)
        known = own.where(Source.result != SourceResult.NEW).order_by(col(Source.checked_at), col(Source.id))
        new = own.where(Source.result == SourceResult.NEW).order_by(col(Source.wanted).desc(), col(Source.id))
        if standing == "discovered":
            new = new.limit(desk.settings.github.new_per_run)
        return [*session.exec(known), *session.exec(new)]


def poll(
    db: Database, github: GitHubApi, followed: Sequence[Source], report: CrawlReport, progress: Progress
) -> list[int]:
    """The ids of the sources to crawl. With a token, GraphQL rules out the unchanged ones, 100 a request."""
    identified = (source for source in followed if github.has_token and source.key.startswith(f"github:{github.host}:"))
    pollable = [source for source in identified if not source.ref and not source.uses_login]
    polled = {source.id for source in pollable}
    due = [source.id for source in followed if source.id not in polled]
    try:
        for number, batch in enumerate(batches(pollable, 100)):
            progress(Count("Checking repositories", number * 100, len(pollable)))
            repositories = github.heads([source.node_id for source in batch])
            due += _record_heads(db, github, batch, repositories, report)
            for source, repository in zip(batch, repositories, strict=True):
                if not repository and source.result not in (SourceResult.GONE, SourceResult.UNAVAILABLE):
                    due += _check_directly(db, github, source, report)
    except SkilldeskError as error:
        report.fail("GitHub", error)
        report.partial = True
    return due


def _record_heads(
    db: Database, github: GitHubApi, batch: Sequence[Source], repositories: list[Repository | None], report: CrawlReport
) -> list[int]:
    due, unchanged = [], []
    with db.write() as session:
        stored = {row.id: row for row in session.exec(select(Source).where(col(Source.id).in_([s.id for s in batch])))}
        for source, repository in zip((stored[source.id] for source in batch), repositories, strict=True):
            if not repository:
                continue
            if (repository.name, repository.archived) != (source.location, source.archived):
                record_repository(session, github, repository)
            if source.standing == "blocked":
                continue
            if repository.problem:
                source.result, source.detail, source.checked_at = SourceResult.FAILED, repository.problem, now()
                report.fail(source.location, SkilldeskError(repository.problem))
                continue
            if repository.head and not (
                is_current(source, repository.head) and source.result in (SourceResult.OK, SourceResult.MIRROR)
            ):
                source.new_head = repository.head
                due.append(source.id)
                continue
            if not repository.head:
                source.result, source.detail = SourceResult.EMPTY, "Its default branch has no commits."
            source.checked_at, source.new_head = now(), ""
            unchanged.append(source.id)
        present = select(func.count()).where(col(Skill.source_id).in_(unchanged), ~col(Skill.gone))
        report.add(CrawlReport(unchanged=session.exec(present).one(), sources=len(unchanged)))
    return due


def _check_directly(db: Database, github: GitHubApi, source: Source, report: CrawlReport) -> list[int]:
    """A null from GraphQL does not say why. Only REST's word counts as gone."""
    try:
        github.repository(id_of(source))
    except HostStopped:
        raise
    except SkilldeskError as error:
        record_result(db, source, error.result if isinstance(error, Unavailable) else SourceResult.FAILED, str(error))
        report.fail(source.location, error)
        return []
    return [source.id]
