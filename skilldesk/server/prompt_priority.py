"""Letting a person's prompt pass a crowd of syncing laptops, with which it shares one interpreter."""

import threading

from starlette.types import ASGIApp, Receive, Scope, Send

_PROMPT_PATHS = ("/route", "/hook", "/typeahead")
# So that a stream of prompts, or a slow decider, cannot hold up a revocation.
_LONGEST_WAIT_SECONDS = 0.03


class PromptPriority:
    def __init__(self) -> None:
        self._open_prompts = 0
        self._is_idle = threading.Event()
        self._is_idle.set()

    def wait_for_prompts(self) -> None:
        """A thread calls it before it works for a laptop."""
        self._is_idle.wait(_LONGEST_WAIT_SECONDS)

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def count_prompts(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("path") not in _PROMPT_PATHS:
                await app(scope, receive, send)
                return
            self._open_prompts += 1
            self._is_idle.clear()
            try:
                await app(scope, receive, send)
            finally:
                self._open_prompts -= 1
                if not self._open_prompts:
                    self._is_idle.set()

        return count_prompts
