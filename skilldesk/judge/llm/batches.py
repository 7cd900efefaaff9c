"""Judging in batches. Each is recorded with its money set aside before it is sent, so nothing is paid for twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from skilldesk.backends.anthropic_api import AnthropicApi
from skilldesk.backends.anthropic_batches import PRICE_SHARE, AnthropicBatches
from skilldesk.backends.interface import CallFailed, Completion, NotFound, Prompt, ServiceUnusable, TurnedDown, Usage
from skilldesk.backends.prices import size_of
from skilldesk.judge.llm import budget
from skilldesk.judge.llm.model_judge import SET_ASIDE, ModelJudge, store_verdict
from skilldesk.judge.llm.open_batches import Batch, close_batch, keep_batch, load_batches
from skilldesk.judge.llm.request import JudgeRequest
from skilldesk.judge.llm.stopping import CalledOff, is_open, require_open, require_running
from skilldesk.judge.report import Judged, JudgeReport
from skilldesk.store.content import files_of
from skilldesk.store.leases import Busy, lease
from skilldesk.store.tables import Candidate, Verdict, now

_MOST_REQUESTS, _MOST_BYTES = 2000, 64 * 1024**2
_CLOCK_DRIFT, _LIFETIME = timedelta(minutes=10), timedelta(hours=25)
Results = dict[str, Completion | CallFailed]


class BatchJudge:
    def __init__(self, judge: ModelJudge, report: JudgeReport) -> None:
        self._judge, self._db, self._report = judge, judge.desk.db, report
        self._service = AnthropicBatches(AnthropicApi(judge.settings))

    def send(self, ids: Sequence[int]) -> list[int]:
        """As many as the cap allows, in order. Returns the ids that must be judged one by one instead."""
        with suppress(Busy), self._alone():
            batch, prompts = self._recorded(ids)
            if not batch:
                return []
            try:
                batch.id = self._service.send(prompts)
            except CallFailed as failure:
                if not failure.may_be_charged:
                    self._drop(batch, 0)
                # The server has no batches, or will not take some request in this one and does not say which.
                if isinstance(failure, NotFound | TurnedDown):
                    self._report.over_budget = False
                    return list(ids)
                raise
            self._db.write_through_outage(lambda session: keep_batch(session, batch))
        return []

    def collect(self) -> None:
        with self._db.read() as session:
            if not load_batches(session).open:
                return
        with suppress(Busy), self._alone():
            with self._db.read() as session:
                batches = load_batches(session)
            for batch in batches.open:
                try:
                    known = [*batches.read, *(other.id for other in batches.open)]
                    results = self._service.results(batch.id) if batch.id else self._find(batch, known)
                except NotFound:
                    if now() - batch.sent > _LIFETIME:
                        self._drop(batch, None)
                    continue
                if results is not None:
                    self._take(batch, results)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Or a batch that another process is sending would look like one that was never sent."""
        try:
            with lease(self._db, "batches", "Another process is tending the batches."):
                yield
        except CallFailed as failure:
            self._report.error = self._report.error or str(failure)

    def _recorded(self, ids: Sequence[int]) -> tuple[Batch | None, dict[str, Prompt]]:
        judge, wanted, size = self._judge, {}, 0
        for number in ids[:_MOST_REQUESTS]:
            if size < _MOST_BYTES and (found := self._request(number)):
                wanted[found[0]] = (number, found[1].prompt, PRICE_SHARE * judge.model.most_cost(found[1].prompt))
                size += size_of(found[1].prompt.message)
        with self._db.write() as session:
            require_running()
            room, under_way = budget.room_left(judge.desk.settings, session)
            chosen, usd, busy = {}, 0.0, under_way | load_batches(session).digests
            for digest, (number, _, most) in wanted.items():
                if not is_open(session, number):
                    continue
                if usd + most > room:
                    self._report.over_budget = True
                    break
                if digest not in busy and all(verdict.failure for verdict in judge.verdicts_on(session, digest)):
                    chosen[digest], usd = number, usd + most
            if not chosen:
                return None, {}
            reservation = budget.set_aside(judge.desk.settings, session, "batch", usd)
            batch = Batch(reservation, now(), judge.model.name, judge.rubric.version, judge.model.prices, chosen)
            keep_batch(session, batch)
        return batch, {digest: wanted[digest][1] for digest in chosen}

    def _request(self, number: int) -> tuple[str, JudgeRequest] | None:
        with self._db.read() as session:
            candidate = session.get(Candidate, number)
        if not candidate or not (files := files_of(self._db, candidate.digest)):
            return None
        return candidate.digest, self._judge.request(files, candidate.kind, candidate.last_change)

    def _find(self, batch: Batch, known: Sequence[str]) -> Results | None:
        """Only its results tell whose a batch is, so it may have to wait for another's to end."""
        may_be_running = False
        for batch_id in self._service.made_since(batch.sent - _CLOCK_DRIFT, len(batch.candidates)):
            results = {} if batch_id in known else self._service.results(batch_id)
            if results and results.keys() == batch.candidates.keys():
                batch.id = batch_id
                return results
            may_be_running |= results is None
        if not may_be_running:
            self._drop(batch, 0)
        return None

    def _drop(self, batch: Batch, usd: float | None) -> None:
        with self._db.write() as session:
            if close_batch(session, batch):
                budget.settle(session, batch.reservation, usd)

    def _take(self, batch: Batch, results: Results) -> None:
        requests = {digest: found[1] for digest, n in batch.candidates.items() if (found := self._request(n))}
        outcomes = {digest: results.get(digest, CallFailed("The batch held no result for it.")) for digest in requests}
        refused = [digest for digest, outcome in outcomes.items() if isinstance(outcome, TurnedDown)]
        paid = {digest: outcome for digest, outcome in results.items() if isinstance(outcome, Completion)}
        if refused and (paid or self._is_working(requests[refused[0]], batch.candidates[refused[0]])):
            outcomes |= {digest: Completion("", Usage(), f"{SET_ASIDE} {outcomes[digest]}") for digest in refused}
        costs = {digest: PRICE_SHARE * batch.prices.cost(*completion.usage) for digest, completion in paid.items()}
        fared = []
        with self._db.write() as session:
            if not close_batch(session, batch):
                return
            budget.settle(session, batch.reservation, sum(costs.values()))
            for digest, outcome in outcomes.items():
                judged = Judged(batch.candidates[digest], "failed", str(outcome))
                if isinstance(outcome, Completion):
                    verdict = Verdict(digest=digest, rubric=batch.rubric, model=batch.model, cost=costs.get(digest, 0))
                    store_verdict(session, verdict, requests[digest], outcome)
                    judged = replace(judged, result="unjudged" if verdict.failure else "judged", reason=verdict.failure)
                fared.append(judged)
        self._report.add_batch(fared, sum(costs.values()))

    def _is_working(self, request: JudgeRequest, number: int) -> bool:
        with suppress(ServiceUnusable, budget.OverBudget, CalledOff):
            self._judge.model.require_working(request.prompt, partial(require_open, number))
            return True
        return False
