"""Searching GitHub for repositories that may hold skills. Each is stored at once, and crawled in its turn."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from skilldesk.crawler.hosts.git_host import HostStopped
from skilldesk.crawler.hosts.github_api import PAGE, GitHubApi, Payload, Repository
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

# A search gives at most this many results.
_CAP = 1000
# GitHub indexes a push a little after it happens.
_OVERLAP = timedelta(hours=1)
_GITHUB_OPENED = datetime(2007, 10, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
# A search that runs out of time is not split any narrower than this.
_NARROWEST_FOR_TIME = timedelta(minutes=10)
# In bytes.
_LARGEST_INDEXED_FILE = 384 * 1024
_GAPS_A_RUN = 5
_REPOSITORIES_A_GAP = 20
_IN_TEXT = "in:name,description,readme"


Items = Iterable[Payload]


@dataclass(frozen=True)
class SizeWindow:
    """A page of the search for files of `size` bytes or up to `width` more."""

    size: int = 0
    width: int = 256
    page: int = 1

    def after(self, total: int, incomplete: bool) -> "SizeWindow | None":
        """Returns the page to ask for next, given what this one said. Returns None after the largest files."""
        end = self.size + self.width
        if (total > _CAP or incomplete) and self.width > 1:
            return SizeWindow(self.size, self.width // 2)
        if self.page * PAGE < min(total, _CAP):
            return replace(self, page=self.page + 1)
        if end >= _LARGEST_INDEXED_FILE:
            return None
        return SizeWindow(end, self.width * 4 if total < _CAP / 8 else self.width)


class Incomplete(SkilldeskError):
    """GitHub's search would not give every result."""


def discover(desk: Desk, github: GitHubApi, report: CrawlReport, progress: Progress) -> None:
    settings = desk.settings.github
    queries = [f"topic:{topic}" for topic in settings.topics]
    queries += [f'"{keyword.replace(chr(34), " ")}" {_IN_TEXT}' for keyword in settings.keywords]
    search = Search(desk, github)
    # Furthest behind first, so that a rate limit does not always starve the same queries.
    queries.sort(key=search.cursor)
    steps: dict[str, Callable[[], None]] = {
        "what is wanted": search.wants,
        "what the register lacks": search.gaps,
        **{query: partial(search.window, query) for query in queries},
        "SKILL.md files": search.backfill,
    }
    for subject, step in steps.items():
        progress(f"Searching GitHub for {subject}")
        try:
            step()
        except SkilldeskError as error:
            report.stop_short(error)
            if isinstance(error, HostStopped):
                return


class Search:
    def __init__(self, desk: Desk, github: GitHubApi) -> None:
        self.desk = desk
        self.github = github
        self.settings = desk.settings.github
        self._until = now().replace(microsecond=0)

    def cursor(self, query: str) -> datetime:
        """Returns the time up to which this query has been read."""
        return self._stored(query) or self._until - timedelta(days=self.settings.first_window_days)

    def window(self, query: str) -> None:
        """Reads what was pushed since the query's cursor, oldest first. The cursor passes only what was read."""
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
        """Stores every result and returns 0; or returns how many parts the query must be split into."""
        for _ in range(3):
            totals = set()
            for page in range(1, _CAP // PAGE + 1):
                found = self.github.search_repositories(query, page)
                store(found["items"])
                total: int = found["total_count"]
                totals.add(total)
                if total > _CAP:
                    return math.ceil(total / (0.8 * _CAP))
                # The search ran out of time, and a narrower one has less to do.
                if found["incomplete_results"] and width > _NARROWEST_FOR_TIME:
                    return 4
                # A push during the reading takes a result out of the window and shifts the later pages.
                if found["incomplete_results"] or len(totals) > 1:
                    break
                if page * PAGE >= total:
                    return 0
        raise Incomplete("GitHub's search keeps giving incomplete results. The next run resumes from here.")

    def wants(self) -> None:
        with self.desk.db.read() as session:
            wants = open_wants(session)
        for want in wants:
            # Lower case keeps AND, OR and NOT from being operators; qualifiers lose their colons.
            terms = [word for word in WORD.findall(want.lower()) if stems(word) and len(word) < 40]
            if terms:
                self._store_best(" ".join(terms[:5]), PAGE)

    def gaps(self) -> None:
        """Searches for a few gaps, in turn. Only names from the packaged list are sent, never the team's own words."""
        if not self.settings.search_gaps:
            return
        with self.desk.db.read() as session:
            names = gaps(session)
        for name in sorted(names, key=lambda name: self._stored(f"gap:{name}") or _GITHUB_OPENED)[:_GAPS_A_RUN]:
            self._store_best(topics()[name].search_words, _REPOSITORIES_A_GAP)
            self._advance(f"gap:{name}", now())

    def _store_best(self, words: str, count: int) -> None:
        found = self.github.search_repositories(f"{words} skill {_IN_TEXT}", 1)
        self._store(found["items"][:count], wanted=True)

    def owner(self, name: str) -> int:
        """Stores an owner's repositories that speak of skills, ahead of other discoveries, and returns how many."""
        found: set[int] = set()

        def store(items: Items) -> None:
            found.update(self._store(items, wanted=True, private_too=True))

        try:
            self._split_by_creation(f"skill {_IN_TEXT} user:{name}", _GITHUB_OPENED, self._until, store)
        except Incomplete:
            raise Incomplete(f"GitHub's search listed only some of {name}'s repositories. Add it again.") from None
        return len(found)

    def backfill(self) -> None:
        """Reads a few more pages of every SKILL.md by size, for repositories with no topic. It then starts over."""
        if not self.github.has_token:
            return
        for request in range(self.settings.code_search_requests):
            if request:
                # Back-to-back pages draw a secondary limit.
                time.sleep(2 * self.settings.retry_seconds)
            with self.desk.db.read() as session:
                window = marker(session, self._marker("code"), SizeWindow)
            sizes = f"{window.size}..{window.size + window.width - 1}"
            found = self.github.search_code(f"filename:SKILL.md size:{sizes}", window.page)
            self._store(hit["repository"] for hit in found["items"] if hit["name"].lower() == "skill.md")
            following = window.after(found["total_count"], found["incomplete_results"])
            with self.desk.db.write() as session:
                set_marker(session, self._marker("code"), following or SizeWindow())
            if not following:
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

    def _stored(self, query: str) -> datetime | None:
        with self.desk.db.read() as session:
            return marker(session, self._marker(query), dict[str, datetime]).get("until")

    def _advance(self, query: str, until: datetime) -> None:
        with self.desk.db.write() as session:
            set_marker(session, self._marker(query), {"until": until})


def _span(first: datetime, last: datetime) -> str:
    return f"{first:%Y-%m-%dT%H:%M:%SZ}..{last:%Y-%m-%dT%H:%M:%SZ}"


def _parts(first: datetime, last: datetime, count: int) -> list[tuple[datetime, datetime]]:
    """Returns equal spans of whole seconds, oldest first, each including both of its ends."""
    seconds = int((last - first).total_seconds()) + 1
    step = timedelta(seconds=math.ceil(seconds / min(count, 16)))
    starts = (first + step * number for number in range(math.ceil(seconds / step.total_seconds())))
    return [(start, min(start + step - _SECOND, last)) for start in starts]
