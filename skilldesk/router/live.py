"""A router that follows the published index."""

import math
import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.router import picks
from skilldesk.router.entry import Result
from skilldesk.router.index.published import Published
from skilldesk.router.index.reader import Index
from skilldesk.router.route import Router
from skilldesk.settings.routing import RouterSettings


class NoIndex(SkilldeskError):
    pass


class LiveRouter:
    def __init__(self, home: Home, options: RouterSettings) -> None:
        self.home = home
        self.options = options
        self.published = Published(home)
        self._opened: tuple[str, Router] | None = None
        self._lock = threading.Lock()

    def current(self) -> Router:
        """The router as of now. Ask again for each request."""
        pointer, withdrawn = self.published.state()
        if not pointer:
            raise NoIndex(f"There is no index in {self.home.folder}. `skilldesk doctor` builds it.")
        with self._lock:
            if not self._opened or self._opened[0] != pointer.build:
                try:
                    index = Index(self.published.builds / pointer.build)
                except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
                    if self.published.pointer() == pointer:
                        raise NoIndex(f"The index is damaged ({error}). `skilldesk doctor` rebuilds it.") from error
                else:
                    self._opened = pointer.build, Router.over(index, self.options)
            if self._opened and self._opened[0] == pointer.build:
                return replace(self._opened[1], withdrawn=withdrawn)
        # The build was replaced and removed while it was being opened.
        return self.current()

    def route(
        self,
        text: str,
        *,
        context: str = "",
        stack: Sequence[str] = (),
        only: Collection[str] | None = None,
        log: bool = True,
        seconds: float = math.inf,
    ) -> Result:
        """A decider gets no longer than `seconds`, and with none it is not asked."""
        seconds = min(seconds, self.options.decider_seconds)
        options = replace(self.options, decider_seconds=seconds) if seconds else replace(self.options, decider="local")
        while True:
            result = replace(self.current(), options=options, only=only).route(text, context=context, stack=stack)
            # A decider can take seconds, and an entry may be revoked meanwhile.
            now = self.current()
            if all(now.entry(name) for name in [*result.picks, *dict(result.candidates)]):
                break
        if log:
            picks.record(self.home, self.options, text, result)
        return result


@cache
def router_at(folder: Path) -> LiveRouter:
    # Imported here because the prompt hook must not wait for pydantic.
    from skilldesk.settings.load import load_settings

    return LiveRouter(Home(folder), load_settings(folder).router)
