"""The daily run's crawl: the watched sources, a search of GitHub, and then the discovered sources."""

from skilldesk.crawler import crawl, follow
from skilldesk.crawler.changes import reopen_skipped
from skilldesk.crawler.discover import discover
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.report import CrawlReport
from skilldesk.crawler.suggestions import crawl_suggested
from skilldesk.daily.report import Stage
from skilldesk.daily.sharing import share_out
from skilldesk.git.remote import require_git
from skilldesk.judge.prepare import prepare
from skilldesk.progress import Count, Progress
from skilldesk.store.desk import Desk
from skilldesk.store.vocabulary import Standing


def crawl_all(desk: Desk, report: CrawlReport, progress: Progress, search: bool) -> None:
    crawl_suggested(desk, progress)
    require_git()
    reopen_skipped(desk.db, desk.settings.limits)
    github = GitHubApi(desk)
    search = search and desk.settings.github.search
    is_reachable = not search or follow.watch_defaults(desk, github, report)
    follow.watch_admitted(desk.db)
    _crawl_followed(desk, github, Standing.WATCHED, report, progress)
    # A first run then has something to review while it searches.
    prepare(desk, progress)
    if is_reachable:
        if search:
            discover(desk, github, report, progress)
        _crawl_followed(desk, github, Standing.DISCOVERED, report, progress)
    crawl.tidy(desk)


def _crawl_followed(desk: Desk, github: GitHubApi, standing: Standing, report: CrawlReport, progress: Progress) -> None:
    def take(result: CrawlReport) -> bool:
        report.add(result)
        # Watched folders and git URLs do not depend on GitHub's limits.
        return standing == Standing.WATCHED or not result.partial

    due = follow.poll(github, follow.followed(desk, standing), report, progress)
    left = share_out(desk, Stage.CRAWL, due, CrawlReport, take, progress)
    for done, number in enumerate(left):
        progress(Count(f"Crawling {standing} sources", done, len(left)))
        if not take(crawl.crawl_source(desk, github, number, progress)):
            break
