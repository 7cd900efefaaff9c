"""Letting a person's prompt pass a crowd of syncing laptops, with which it shares one interpreter."""

import threading

from starlette.types import ASGIApp, Receive, Scope, Send

_PROMPTS = ("/route", "/hook", "/typeahead")
# So that a stream of prompts, or a slow decider, cannot hold up a revocation.
_LONGEST_WAIT_SECONDS = 0.03


class RightOfWay:
    def __init__(self) -> None:
        self._prompts, self._is_clear = 0, threading.Event()
        self._is_clear.set()

    def give(self) -> None:
        """For a thread that is about to work for a laptop."""
        self._is_clear.wait(_LONGEST_WAIT_SECONDS)

    def watching(self, app: ASGIApp) -> ASGIApp:
        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("path") not in _PROMPTS:
                return await app(scope, receive, send)
            self._prompts += 1
            self._is_clear.clear()
            try:
                return await app(scope, receive, send)
            finally:
                self._prompts -= 1
                if not self._prompts:
                    self._is_clear.set()

        return watched
