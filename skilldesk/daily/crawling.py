"""The daily run's crawl: what the team relies on, a search of GitHub, and then the best of what was discovered."""

from collections.abc import Sequence

from skilldesk.crawler import crawl, follow
from skilldesk.crawler.changes import reopen_skipped
from skilldesk.crawler.discovery import frontier
from skilldesk.crawler.discovery.promise import Promises
from skilldesk.crawler.discovery.publishers import first_publishers
from skilldesk.crawler.discovery.search import Search, discover
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.report import CrawlReport
from skilldesk.crawler.suggestions import crawl_suggested
from skilldesk.daily.report import Stage
from skilldesk.daily.sharing import share_out
from skilldesk.git.remote import require_git
from skilldesk.judge.prepare import prepare
from skilldesk.profile.stored import Profile, load_profile
from skilldesk.progress import Count, Progress
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Source

# Of the known repositories, in a run. GraphQL polls a hundred in a request, and then only the changed are read.
_POLLS_WITH_A_TOKEN = 10_000
_READS_WITH_A_TOKEN = 1000
_READS_WITHOUT = 300
# A run may take hours, and what it has read can be reviewed meanwhile.
_READS_BETWEEN_LISTS = 100


def crawl_all(desk: Desk, report: CrawlReport, progress: Progress, search: bool) -> None:
    crawl_suggested(desk, progress)
    require_git()
    reopen_skipped(desk.db, desk.settings.limits)
    crawling = _Crawling(desk, report, progress)
    search = search and desk.settings.github.search
    is_reachable = not search or follow.watch_defaults(desk, crawling.github, report)
    follow.watch_admitted(desk.db)
    crawling.relied_on()
    if is_reachable:
        crawling.discovered(search)
    crawl.tidy(desk)


class _Crawling:
    def __init__(self, desk: Desk, report: CrawlReport, progress: Progress) -> None:
        self.desk = desk
        self.report = report
        self.progress = progress
        self.github = GitHubApi(desk)
        self._is_stopped = False
        # As it was when its publishers were last read, if they have been.
        self._profile: Profile | None = None

    def relied_on(self) -> None:
        with self.desk.db.read() as session:
            sources = frontier.always_polled(session)
        # Watched folders and git URLs do not depend on GitHub's limits.
        self._crawl("watched sources", sources, len(sources), may_stop=False)
        # A first run then has something to review while it goes on.
        prepare(self.desk, self.progress)

    def discovered(self, search: bool) -> None:
        has_token = self.github.has_token
        room = self.desk.settings.github.new_in_a_run(has_token)
        first = self._publishers() if search else []
        Search(self.desk, self.github).watched_owners(self.report)
        if search:
            discover(self.desk, self.github, self.report, self.progress)
        self._follow_the_profile()
        reads = _READS_WITH_A_TOKEN if has_token else _READS_WITHOUT
        with self.desk.db.read() as session:
            promises = Promises(session)
            unread = frontier.unread_to_read(session, promises, room - len(first))
            known = frontier.known_to_poll(session, promises, _POLLS_WITH_A_TOKEN if has_token else reads)
        self._crawl("new repositories", unread, room)
        just_read = {source.id for source in first}
        self._crawl("known repositories", [source for source in known if source.id not in just_read], reads)
        self.report.backlog = frontier.trim_backlog(self.desk.db, promises)

    def _publishers(self) -> list[Source]:
        """Reads what projects like the team's install from, and returns those sources."""
        self._profile = None
        profile = self._load_profile()
        sources = first_publishers(self.desk, self.github)
        self._crawl("what projects install from", sources, len(sources))
        prepare(self.desk, self.progress)
        self._profile = profile
        self._follow_the_profile()
        return sources

    def _follow_the_profile(self) -> None:
        """A newcomer says what the team works with while the first run is under way, and should not wait a day."""
        if self._profile and self._profile != self._load_profile() and not self._is_stopped:
            self._publishers()

    def _load_profile(self) -> Profile:
        with self.desk.db.read() as session:
            return load_profile(session)

    def _crawl(self, what: str, sources: Sequence[Source], most: int, *, may_stop: bool = True) -> None:
        def take(result: CrawlReport) -> bool:
            self.report.add(result)
            self._is_stopped |= may_stop and result.is_cut_off
            return not self._is_stopped

        if self._is_stopped:
            return
        due = follow.poll(self.github, sources, self.report, self.progress)[:most]
        left = share_out(self.desk, Stage.CRAWL, due, CrawlReport, take, self.progress)
        for done, number in enumerate(left):
            self.progress(Count(f"Crawling {what}", done, len(left)))
            if not take(crawl.crawl_source(self.desk, self.github, number, self.progress)):
                break
            self._follow_the_profile()
            if (done + 1) % _READS_BETWEEN_LISTS == 0:
                prepare(self.desk, self.progress)
