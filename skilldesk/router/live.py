"""A router that follows the published index."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.options import RouterOptions, home_folder, read_router_options
from skilldesk.router import picks
from skilldesk.router.entry import IndexEntry, Result
from skilldesk.router.index import Index
from skilldesk.router.note import is_command, note, wants_no_note
from skilldesk.router.published import Published
from skilldesk.router.route import Router
from skilldesk.skills.files import main_file


class NoIndex(SkilldeskError):
    pass


class LiveRouter:
    def __init__(self, home: Path, options: RouterOptions) -> None:
        self.home = home
        self.options = options
        self.published = Published(home)
        self._opened: tuple[str, Router] | None = None
        self._lock = threading.Lock()

    def current(self) -> Router:
        """The router as of now. Ask again for each request."""
        pointer, withdrawn = self.published.state()
        if not pointer:
            raise NoIndex(f"There is no index in {self.home}. `skilldesk doctor` builds it.")
        with self._lock:
            if not self._opened or self._opened[0] != pointer.build:
                try:
                    index = Index(self.published.builds / pointer.build)
                except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
                    if self.published.pointer() == pointer:
                        raise NoIndex(f"The index is damaged ({error}). `skilldesk doctor` rebuilds it.") from None
                else:
                    self._opened = pointer.build, Router.over(index, self.options)
            if self._opened and self._opened[0] == pointer.build:
                return replace(self._opened[1], withdrawn=withdrawn)
        # The build was replaced and removed while it was being opened.
        return self.current()

    def route(self, text: str, *, context: str = "", log: bool = True, seconds: float = math.inf) -> Result:
        """A decider gets no longer than `seconds`, and with none it is not asked."""
        seconds = min(seconds, self.options.decider_seconds)
        options = replace(self.options, decider_seconds=seconds) if seconds else replace(self.options, decider="local")
        while True:
            result = replace(self.current(), options=options).route(text, context=context)
            # A decider can take seconds, and an entry may be revoked meanwhile.
            now = self.current()
            if all(now.entry(name) for name in [*result.picks, *dict(result.candidates)]):
                break
        if log:
            picks.record(self.home, self.options, text, result)
        return result

    def note(
        self,
        prompt: str,
        result: Result | None = None,
        locate: Callable[[IndexEntry], str] | None = None,
        seconds: float = math.inf,
    ) -> str:
        if wants_no_note(prompt):
            return ""
        if not result:
            result = self.route(prompt, log=False, seconds=0 if is_command(prompt) else seconds)
            if not is_command(prompt) or result.decided_by == "override":
                picks.record(self.home, self.options, prompt, result)
        router = self.current()
        entries = {name: entry for name in result.picks if (entry := router.entry(name))}
        return note(prompt, result, entries, locate or self.main_file) if len(entries) == len(result.picks) else ""

    def main_file(self, entry: IndexEntry) -> str:
        return str(self.published.files_of(entry.digest) / main_file(entry.kind))


@cache
def _router_at(home: Path) -> LiveRouter:
    return LiveRouter(home, read_router_options(home))


def default_router() -> LiveRouter:
    return _router_at(home_folder())
