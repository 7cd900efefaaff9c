"""Searching GitHub for repositories that may hold skills. Each is stored at once, and crawled in its turn."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from skilldesk.crawler.hosts.git_host import HostStopped
from skilldesk.crawler.hosts.github_api import GitHubApi, Payload, Repository
from skilldesk.crawler.hosts.github_names import record_repository
from skilldesk.crawler.reading_once import is_only_suggested
from skilldesk.crawler.report import CrawlReport
from skilldesk.errors import SkilldeskError
from skilldesk.profile.wants import open_wants
from skilldesk.progress import Progress
from skilldesk.shortlist.coverage import gaps
from skilldesk.stack.topics import topics
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import now
from skilldesk.store.vocabulary import Standing
from skilldesk.text.words import WORD, stems

_CAP, _PAGE = 1000, 100
# GitHub indexes a push a little after it happens.
_OVERLAP = timedelta(hours=1)
_GITHUB_OPENED = datetime(2007, 10, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_NARROWEST_FOR_TIME = timedelta(minutes=10)
_LARGEST_INDEXED_FILE = 384 * 1024
_GAPS_A_RUN, _FOR_A_GAP = 5, 20
_IN_TEXT = "in:name,description,readme"


Items = Iterable[Payload]


@dataclass(frozen=True)
class _SizeWindow:
    size: int = 0
    width: int = 256
    page: int = 1


class Incomplete(SkilldeskError):
    pass


def discover(desk: Desk, github: GitHubApi, report: CrawlReport, progress: Progress) -> None:
    settings = desk.settings.github
    queries = [f"topic:{topic}" for topic in settings.topics]
    queries += [f'"{keyword.replace(chr(34), " ")}" {_IN_TEXT}' for keyword in settings.keywords]
    search = Search(desk, github)
    # Furthest behind first, so that a rate limit does not always starve the same queries.
    queries.sort(key=search.cursor)
    windows = {query: partial(search.window, query) for query in queries}
    steps: dict[str, Callable[[], None]] = {
        "what is wanted": search.wants,
        "what the register lacks": search.gaps,
        **windows,
        "SKILL.md files": search.backfill,
    }
    for subject, step in steps.items():
        progress(f"Searching GitHub for {subject}")
        try:
            step()
        except SkilldeskError as error:
            report.fail("GitHub", error)
            report.partial = True
            if isinstance(error, HostStopped):
                return


class Search:
    def __init__(self, desk: Desk, github: GitHubApi) -> None:
        self.desk, self.github = desk, github
        self._until = now().replace(microsecond=0)

    def cursor(self, query: str) -> datetime:
        """The time up to which this query has been read."""
        stored = self._stored(query).get("until")
        first = self._until - timedelta(days=self.desk.settings.github.first_window_days)
        return datetime.fromisoformat(stored) if stored else first

    def window(self, query: str) -> None:
        start = min(self.cursor(query), self._until - _OVERLAP)
        if not self._stored(query):
            # Stored before anything is read, or a first run that is cut short would let the start slide.
            self._advance(query, start)
        pending = [(start, self._until)]
        while pending:
            first, last = pending.pop()
            windowed = f"{query} pushed:{_span(first, last)}"
            if last == first:
                self._split_by_creation(windowed, _GITHUB_OPENED, self._until, self._store)
            elif parts := self._read(windowed, last - first, self._store):
                pending += _parts(first, last, parts)[::-1]
                continue
            self._advance(query, min(last, self._until - _OVERLAP))

    def _split_by_creation(self, query: str, first: datetime, last: datetime, store: Callable[[Items], object]) -> None:
        if parts := self._read(f"{query} created:{_span(first, last)}", last - first, store):
            if last == first:
                raise Incomplete(f"GitHub's search cannot list all of {query}. The next run tries again.")
            for span in _parts(first, last, parts):
                self._split_by_creation(query, *span, store)

    def _read(self, query: str, width: timedelta, store: Callable[[Items], object]) -> int:
        """Store every result and return 0; or return how many parts the query must be split into."""
        for _ in range(3):
            totals = set()
            for page in range(1, _CAP // _PAGE + 1):
                found = self.github.search("repositories", query, page)
                store(found["items"])
                totals.add(total := found["total_count"])
                if total > _CAP:
                    return math.ceil(int(total) / (0.8 * _CAP))
                # The search ran out of time, and a narrower one has less to do.
                if found["incomplete_results"] and width > _NARROWEST_FOR_TIME:
                    return 4
                # A push during the reading takes a result out of the window and shifts the later pages.
                if found["incomplete_results"] or len(totals) > 1:
                    break
                if page * _PAGE >= total:
                    return 0
        raise Incomplete("GitHub's search keeps giving incomplete results. The next run resumes from here.")

    def wants(self) -> None:
        with self.desk.db.read() as session:
            wants = open_wants(session)
        for want in wants:
            # Lower case keeps AND, OR and NOT from being operators; qualifiers lose their colons.
            if terms := [word for word in WORD.findall(want.lower()) if stems(word) and len(word) < 40][:5]:
                found = self.github.search("repositories", f"{' '.join(terms)} skill {_IN_TEXT}", 1)
                self._store(found["items"], wanted=True)

    def gaps(self) -> None:
        """A few a run, taking turns. Only names from the packaged list are sent, never the team's own words."""
        with self.desk.db.read() as session:
            names = gaps(session) if self.desk.settings.github.search_gaps else []
        for name in sorted(names, key=lambda name: self._stored(f"gap:{name}").get("until", ""))[:_GAPS_A_RUN]:
            found = self.github.search("repositories", f"{topics()[name].search_words} skill {_IN_TEXT}", 1)
            self._store(found["items"][:_FOR_A_GAP], wanted=True)
            self._advance(f"gap:{name}", now())

    def owner(self, name: str) -> int:
        """Store, ahead of other discoveries, an owner's repositories that speak of skills."""
        found: set[int] = set()

        def store(items: Items) -> None:
            found.update(self._store(items, wanted=True, private_too=True))

        try:
            self._split_by_creation(f"skill {_IN_TEXT} user:{name}", _GITHUB_OPENED, self._until, store)
        except Incomplete:
            raise Incomplete(f"GitHub's search listed only some of {name}'s repositories. Add it again.") from None
        return len(found)

    def backfill(self) -> None:
        """A few pages a run of every SKILL.md by size, for repositories that have no topic. It then starts over."""
        for request in range(self.desk.settings.github.code_search_requests if self.github.has_token else 0):
            # Back-to-back pages draw a secondary limit.
            time.sleep(2 * self.desk.settings.github.retry_seconds * bool(request))
            with self.desk.db.read() as session:
                size, width, page = astuple(marker(session, self._marker("code"), _SizeWindow))
            found = self.github.search("code", f"filename:SKILL.md size:{size}..{size + width - 1}", page)
            self._store(hit["repository"] for hit in found["items"] if hit["name"].lower() == "skill.md")
            if (found["total_count"] > _CAP or found["incomplete_results"]) and width > 1:
                place = _SizeWindow(size, width // 2)
            elif page * _PAGE < min(found["total_count"], _CAP):
                place = _SizeWindow(size, width, page + 1)
            elif size + width < _LARGEST_INDEXED_FILE:
                place = _SizeWindow(size + width, width * (4 if found["total_count"] < _CAP / 8 else 1))
            else:
                place = _SizeWindow()
            with self.desk.db.write() as session:
                set_marker(session, self._marker("code"), place)
            if size + width >= _LARGEST_INDEXED_FILE and place == _SizeWindow():
                return

    def _store(self, items: Items, *, wanted: bool = False, private_too: bool = False) -> list[int]:
        """With a token, a search also finds the private repositories that it can read, which nobody asked for."""
        ids = []
        with self.desk.db.write() as session:
            for item in items:
                if item.get("private") and not private_too:
                    continue
                source = record_repository(session, self.github, Repository.from_rest(item))
                if is_only_suggested(session, source):
                    source.standing = Standing.DISCOVERED
                source.wanted |= wanted
                ids.append(source.id)
        return ids

    def _marker(self, query: str) -> str:
        return f"search:{self.github.host}:{query}"

    def _stored(self, query: str) -> dict[str, str]:
        with self.desk.db.read() as session:
            return marker(session, self._marker(query), dict[str, str])

    def _advance(self, query: str, until: datetime) -> None:
        with self.desk.db.write() as session:
            set_marker(session, self._marker(query), {"until": until.isoformat()})


def _span(first: datetime, last: datetime) -> str:
    return f"{first:%Y-%m-%dT%H:%M:%SZ}..{last:%Y-%m-%dT%H:%M:%SZ}"


def _parts(first: datetime, last: datetime, count: int) -> list[tuple[datetime, datetime]]:
    """Equal spans of whole seconds, oldest first, each including both of its ends."""
    seconds = int((last - first).total_seconds()) + 1
    step = timedelta(seconds=math.ceil(seconds / min(count, 16)))
    starts = (first + step * number for number in range(math.ceil(seconds / step.total_seconds())))
    return [(start, min(start + step - _SECOND, last)) for start in starts]
