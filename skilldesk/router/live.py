"""A router that follows the published index."""

import threading
from dataclasses import replace
from functools import cache
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.router.index.published import Published
from skilldesk.router.index.reader import DAMAGE_ERRORS, Index
from skilldesk.router.route import Router
from skilldesk.settings.routing import RouterSettings


class NoIndex(SkilldeskError):
    """The published index is missing, damaged or of another format."""


class LiveRouter:
    def __init__(self, home: Home, options: RouterSettings) -> None:
        self.home = home
        self.options = options
        self.published = Published(home)
        self._build: str | None = None
        self._router: Router
        self._lock = threading.Lock()

    def current(self) -> Router:
        """Returns the router as of now. Ask again for each request."""
        while True:
            pointer, withdrawn = self.published.state()
            if not pointer:
                raise NoIndex(f"There is no index in {self.home.folder}. `skilldesk doctor` builds it.")
            with self._lock:
                try:
                    if self._build != pointer.build:
                        self._router = Router.over(Index(self.published.builds / pointer.build), self.options)
                        self._build = pointer.build
                    return replace(self._router, withdrawn=withdrawn)
                except DAMAGE_ERRORS as error:
                    # With another pointer, the build was replaced and removed while it was being opened.
                    if self.published.pointer() == pointer:
                        raise NoIndex(f"The index is damaged ({error}). `skilldesk doctor` rebuilds it.") from error

    def needs_rebuilding(self) -> bool:
        """As after an upgrade."""
        try:
            self.current()
        except NoIndex:
            return self.published.pointer() is not None
        return False


@cache
def router_at(folder: Path) -> LiveRouter:
    # Imported here because the prompt hook must not wait for pydantic.
    from skilldesk.settings.load import load_settings

    return LiveRouter(Home(folder), load_settings(folder).router)
