"""One verdict from a model: paid for at most once, and only within the day's cap."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import update
from sqlmodel import Session, col, select

from skilldesk.judge import budget
from skilldesk.judge.backends.anthropic_api import AnthropicApi
from skilldesk.judge.backends.interface import Backend, CallFailed, Completion, JudgeStopped, TryAgain
from skilldesk.judge.request import JudgeRequest, Rubric, request_for
from skilldesk.queue.changes import queue_changed
from skilldesk.queue.scores import LOCAL
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, digest_of
from skilldesk.skills.text import one_line, storable
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Verdict

MOST_ATTEMPTS = 3


class ModelJudge:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.settings = desk, desk.settings.judge
        self.rubric = Rubric.load(desk.settings)
        self.prices = budget.Prices.of(self.settings)
        self.backend: Backend = AnthropicApi(self.settings)

    def request(self, files: Sequence[File], kind: Kind, last_change: datetime | None) -> JudgeRequest:
        return request_for(files, kind, last_change, self.rubric)

    def verdict(
        self,
        files: Sequence[File],
        kind: Kind,
        last_change: datetime | None,
        reserved: Callable[[], None] = lambda: None,
    ) -> Verdict:
        """The stored verdict on this content, or a new one. It may be a failure. Raises OverBudget."""
        request, digest = self.request(files, kind, last_change), digest_of(files)
        for attempt in range(MOST_ATTEMPTS):
            reservation = self._reserve(digest, request)
            reserved()
            if isinstance(reservation, Verdict):
                return reservation
            verdict, cost = None, None
            try:
                verdict = self._read(self.backend.complete(request.prompt), request, digest)
                cost = verdict.cost
                return verdict
            except TryAgain as retry:
                cost, failure = None if retry.may_be_charged else 0, retry
            except (JudgeStopped, CallFailed):
                cost = 0
                raise
            finally:
                self.desk.db.write_through_outage(partial(_store, reservation, cost, verdict))
            if attempt + 1 < MOST_ATTEMPTS:
                time.sleep(min(failure.wait if failure.wait is not None else 2**attempt / 2, 30))
        raise failure.error

    def _reserve(self, digest: str, request: JudgeRequest) -> int | Verdict:
        same = select(Verdict).where(
            Verdict.digest == digest, Verdict.model == self.settings.model, Verdict.rubric == self.rubric.version
        )
        attempts = None
        while True:
            with self.desk.db.write() as session:
                earlier = session.exec(same.order_by(col(Verdict.id))).all()
                attempts = len(earlier) if attempts is None else attempts
                if earlier and (not earlier[-1].failure or len(earlier) >= min(attempts + 1, MOST_ATTEMPTS)):
                    _apply(session, earlier[-1])
                    return earlier[-1]
                if reservation := budget.reserve(self.desk.settings, session, digest, self.most_cost(request)):
                    return reservation
            time.sleep(0.1)

    def most_cost(self, request: JudgeRequest) -> float:
        return self.prices.most(self.backend.body(request.prompt), request.prompt.most_output_tokens)

    def _read(self, completion: Completion, request: JudgeRequest, digest: str) -> Verdict:
        usage, verdict = completion.usage, Verdict(digest=digest, rubric=self.rubric.version, model=self.settings.model)
        verdict.input_tokens, verdict.output_tokens = sum(usage) - usage.output, usage.output
        verdict.cost, verdict.failure = self.prices.cost(*usage), storable(one_line(completion.failure))
        try:
            if not verdict.failure:
                verdict.quality, verdict.freshness, verdict.details = request.read(completion.text)
        except ValueError:
            verdict.failure = "its reply was not the JSON that was asked for."
        return verdict


def _store(reservation: int, cost: float | None, verdict: Verdict | None, session: Session) -> None:
    if budget.settle(session, reservation, cost) and verdict:
        session.add(Verdict(**dict(verdict)))
        _apply(session, verdict)


def _apply(session: Session, verdict: Verdict) -> None:
    same = update(Candidate).where(col(Candidate.digest) == verdict.digest)
    if verdict.failure:
        # A refusal may be about the skill itself, so the local score must not go on vouching for it.
        session.exec(same.where(col(Candidate.judged_by) == LOCAL).values(judged_by=""))
    else:
        session.exec(same.values(quality=verdict.quality, freshness=verdict.freshness, judged_by=verdict.model))
    queue_changed(session)
