"""Answering a prompt. The hook, the band, `route`, Try, HTTP, MCP and `skilldesk.route` all call `Responder.route`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skilldesk.router.entry import Answer, Outcome, Result
from skilldesk.router.live import LiveRouter
from skilldesk.router.prompts import is_command, is_request, wants_no_note
from skilldesk.router.route import Router
from skilldesk.skills.entry import main_file


@dataclass(frozen=True)
class Responder:
    """Answers from the register, or from an index of what is installed. Make a new one for each prompt."""

    router: Router
    # It is asked again for withdrawals once a result is in. None for what is installed.
    register: LiveRouter | None = None
    # Whether every entry comes from the team's register, and none from the user's own skills.
    is_teams: bool = True

    @classmethod
    def of(cls, register: LiveRouter) -> "Responder":
        return cls(register.current(), register)

    def within(self, collections: Iterable[str], slugs: Iterable[str] = ()) -> "Responder":
        """Narrows it to these collections and entries, with what they need. With neither, it has every entry."""
        only = self.router.index.names_within(tuple(collections), tuple(slugs))
        return replace(self, router=replace(self.router, only=only))

    def route(self, prompt: str, context: str = "", stack: Sequence[str] = (), seconds: float = math.inf) -> Answer:
        """A remote decider gets up to `seconds`. It is skipped if that is 0, or the prompt is an agent's command."""
        if wants_no_note(prompt):
            return self._none("It is not a request to the model.")
        options = self.router.options
        router = replace(self.router, options=replace(options, decider_seconds=min(seconds, options.decider_seconds)))
        if not seconds or is_command(prompt):
            router = router.without_decider()
        while True:
            result = router.route(prompt, context=context, stack=stack)
            if not is_request(prompt, result):
                return self._none("It is one of the agent's own commands.")
            # A decider can take seconds, and an entry may be revoked meanwhile.
            now = self._router_now()
            revoked = [name for name in (*result.picks, *dict(result.candidates)) if not now.entry(name)]
            if not revoked:
                return self.confirm(result)
            router = replace(router, withdrawn={*router.withdrawn, *revoked})

    def confirm(self, result: Result) -> Answer:
        """Finds the files of a result's picks. If one has been revoked or removed since, nothing is picked."""
        now = self._router_now()
        entries = []
        for name in result.picks:
            entry = now.entry(name)
            if entry and self.register:
                file = self.register.published.files_of(entry.digest) / main_file(entry.kind)
                entries.append(replace(entry, path=str(file)))
            elif entry and Path(entry.path).exists():
                entries.append(entry)
            else:
                return Answer(replace(result, outcome=Outcome.NONE, picks=[]), [], self.is_teams)
        return Answer(result, entries, self.is_teams)

    def _none(self, why: str) -> Answer:
        return Answer(Result(Outcome.NONE, [], 1.0, [], self.router.decided_by, why), [], self.is_teams)

    def _router_now(self) -> Router:
        return replace(self.register.current(), only=self.router.only) if self.register else self.router
