"""What this machine routes over, and routing a prompt over it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.installed import Installed, find_installed
from skilldesk.laptop.hook.disk_index import indexes_of
from skilldesk.laptop.hook.laptop_status import Heard, read_heard
from skilldesk.laptop.hook.project import selection
from skilldesk.laptop.hook.prompts import for_router, is_command
from skilldesk.laptop.hook.request import Picked, Scope, Workplace
from skilldesk.router.entry import IndexEntry, Outcome, Result
from skilldesk.router.index.published import Published
from skilldesk.router.index.reader import Index, OtherFormat
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.router.route import Router
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.collections import within
from skilldesk.skills.files import main_file

# Embedding what is installed is spread over prompts, with keywords until it is done.
_EMBEDDING_SECONDS = 0.7


@dataclass(frozen=True)
class Offer:
    router: Router
    # The register's own index, which is asked again for withdrawals. None for what is on disk.
    live: LiveRouter | None = None
    is_teams: bool = True

    def route(self, prompt: str, context: str = "", stack: Sequence[str] = (), seconds: float = math.inf) -> Picked:
        """A decider gets no longer than `seconds`. With none, or about an agent's own command, it is not asked."""
        options = replace(self.router.options, decider_seconds=min(seconds, self.router.options.decider_seconds))
        options = replace(options, decider="local") if not seconds or is_command(prompt) else options
        router = replace(self.router, options=options)
        return self.located(router.route(for_router(prompt), context=context, stack=stack))

    def located(self, result: Result) -> Picked:
        """A decider can take seconds, so whatever has been revoked or removed meanwhile is taken out."""
        now = replace(self.live.current(), only=self.router.only) if self.live else self.router
        entries = [self._with_file(entry) for name in result.picks if (entry := now.entry(name))]
        if len(entries) < len(result.picks) or not all(Path(entry.path).exists() or self.live for entry in entries):
            return Picked(replace(result, outcome=Outcome.NONE, picks=[]), [], self.is_teams)
        return Picked(result, entries, self.is_teams)

    def _with_file(self, entry: IndexEntry) -> IndexEntry:
        if not self.live:
            return entry
        return replace(entry, path=str(self.live.published.files_of(entry.digest) / main_file(entry.kind)))


@lru_cache(32)
def chosen_names(index: Index, collections: tuple[str, ...], entries: tuple[str, ...]) -> frozenset[str] | None:
    """With neither, all are chosen."""
    if not collections and not entries:
        return None
    return frozenset(entry.name for entry in within(index.entries, collections, entries))


def _not_revoked(items: list[Installed], heard: Heard) -> list[Installed]:
    """A checkout can bring back what a sync removed."""
    if not any(heard.revoked.values()):
        return items
    folders = {item.place.parent for item in items}
    revoked = {folder / name for folder in folders for name in heard.revoked_in(folder)}
    return [item for item in items if item.place not in revoked]


class Offers:
    def __init__(self, home: Home, options: RouterSettings) -> None:
        self.home, self.options = home, options
        # The model takes longer to load than all the rest, and on a busy machine may come too late.
        self._keywords_alone = replace(options, model="", decider="local")
        self._register = LiveRouter(home, self._keywords_alone)

    def improving(self, place: Workplace, seconds: float = _EMBEDDING_SECONDS) -> Iterator[Offer]:
        """Each routes better than the one before. `seconds` may be spent on embedding what is new on disk."""
        try:
            yield from self._improving(place, self._on_disk(place), seconds)
        except NoIndex as error:
            if not isinstance(error.__cause__, OtherFormat):
                raise
            yield from self._improving(place, self._approved(error.__cause__.entries), seconds)

    def _approved(self, entries: list[IndexEntry]) -> list[Installed]:
        """After an upgrade, and until a command has rebuilt the index, the register is read from its files."""
        published = self._register.published
        _, withdrawn = published.state()
        served = (entry for entry in entries if entry.name not in withdrawn)
        files = ((entry, published.files_of(entry.digest) / main_file(entry.kind)) for entry in served)
        return [Installed(entry.kind, str(file), entry.slug, "", "", False, vars(entry)) for entry, file in files]

    def _improving(self, place: Workplace, items: list[Installed] | None, seconds: float) -> Iterator[Offer]:
        if items is None:
            self._register.published.require_hearing()
            first, synced = self._register.current(), selection(place)
            only = chosen_names(first.index, tuple(synced.collections), tuple(synced.chosen))
            for options in (self._keywords_alone, self.options):
                yield Offer(replace(Router.over(first.index, options, first.withdrawn), only=only), self._register)
            return
        is_teams = bool(items) and all(item.routed is not None for item in items)
        for number, index in enumerate(indexes_of(items, self.home, self.options, seconds)):
            for options in (self._keywords_alone, self.options)[bool(number) :]:
                yield Offer(Router.over(index, options), is_teams=is_teams)

    def best(self, place: Workplace, seconds: float = _EMBEDDING_SECONDS) -> Offer:
        return list(self.improving(place, seconds))[-1]

    def _on_disk(self, place: Workplace) -> list[Installed] | None:
        """None where the register itself is to be used."""
        heard = read_heard(self.home)
        has_register = not heard.is_connected and (Published(self.home).pointer() is not None)
        if place.scope == Scope.TEAM and has_register:
            return None
        if place.scope == Scope.TEAM_OR_INSTALLED and has_register and self._register.current().entries():
            return None
        items = _not_revoked(find_installed(Path(place.project), place.agent), heard)
        synced = [item for item in items if item.routed is not None]
        if place.scope == Scope.INSTALLED:
            return items
        if synced or heard.is_connected:
            return synced
        return None if place.scope == Scope.TEAM else items
