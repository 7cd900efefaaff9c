"""Calls to the team's model: each within the day's cap, and tried again when its fault may pass."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlmodel import Session

from skilldesk.backends.choice import backend_for, model_label
from skilldesk.backends.interface import CallFailed, Completion, Prompt, ServiceUnusable
from skilldesk.backends.prices import Prices
from skilldesk.judge.llm import budget
from skilldesk.judge.llm.stopping import STOPPING, require_running
from skilldesk.store.desk import Desk

_MOST_TRIES = 3
Check = Callable[[Session], None]
Keep = Callable[[Completion, Session], None]


class PaidModel:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.name = desk, model_label(desk.settings.judge)
        self.prices, self.backend = Prices.of(desk.settings.judge), backend_for(desk.settings.judge)

    def most_cost(self, prompt: Prompt) -> float:
        return self.prices.most(self.backend.body(prompt), prompt.most_output_tokens)

    def complete(
        self,
        prompt: Prompt,
        subject: str,
        *,
        check: Check = lambda session: None,
        reserved: Callable[[], None] = lambda: None,
        keep: Keep = lambda completion, session: None,
    ) -> Completion:
        """Raises OverBudget or CallFailed. Calls with the same subject take turns.

        `check` may raise to call it off, in the transaction that sets the money aside. `keep` stores the reply, in
        the one that pays for it.
        """
        failures: list[CallFailed] = []
        while True:
            try:
                reservation = self._reserve(subject, self.most_cost(prompt), check)
            except budget.OverBudget:
                if failures:
                    raise failures[-1] from None
                raise
            reserved()
            try:
                return self._call(prompt, reservation, keep)
            except CallFailed as failure:
                failures.append(failure)
                if not failure.may_pass or len(failures) == _MOST_TRIES:
                    raise
                STOPPING.wait(min(failure.wait if failure.wait is not None else 2 ** len(failures) / 4, 30))

    def require_working(self, failed: Prompt, check: Check) -> None:
        """Tells a fault of one text from a fault of the service or the account, by asking again without the text."""
        probe = replace(failed, message="There is nothing to read.", most_output_tokens=16)
        try:
            self.complete(probe, "probe", check=check)
        except ServiceUnusable:
            raise
        except CallFailed as failure:
            raise ServiceUnusable(f"{failure} A request with no skill in it fared no better.") from None

    def _reserve(self, subject: str, usd: float, check: Check) -> int:
        while True:
            with self.desk.db.write() as session:
                require_running()
                check(session)
                if reservation := budget.reserve(self.desk.settings, session, subject, usd):
                    return reservation
            time.sleep(0.1)

    def _call(self, prompt: Prompt, reservation: int, keep: Keep) -> Completion:
        completion, cost = None, None
        try:
            completion = self.backend.complete(prompt)
            cost = self.prices.cost(*completion.usage)
            return completion
        except CallFailed as failure:
            cost = None if failure.may_be_charged else 0
            raise
        finally:
            self.desk.db.write_through_outage(partial(_settle, reservation, cost, completion, keep))


def _settle(reservation: int, cost: float | None, completion: Completion | None, keep: Keep, session: Session) -> None:
    if budget.settle(session, reservation, cost) and completion:
        keep(completion, session)
