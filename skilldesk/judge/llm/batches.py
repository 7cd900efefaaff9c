"""Judging in batches. Each is recorded with its money set aside before it is sent, so nothing is paid for twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from skilldesk.backends.anthropic_batches import PRICE_SHARE, AnthropicBatches, Results
from skilldesk.backends.faults import CallFailed, NotFound, ServiceUnusable, TurnedDown
from skilldesk.backends.interface import Completion
from skilldesk.backends.prices import size_of
from skilldesk.backends.spending import OverBudget
from skilldesk.backends.stopping import require_running
from skilldesk.judge.llm import budget
from skilldesk.judge.llm.model_judge import ModelJudge, store_verdict
from skilldesk.judge.llm.open_batches import Batch, Batches, close_batch, keep_batch, load_batches, read_batches
from skilldesk.judge.llm.request import JudgeRequest
from skilldesk.judge.llm.still_open import CalledOff, is_open, require_open
from skilldesk.judge.report import Judged, JudgeReport, JudgeResult
from skilldesk.store.leases import Busy, lease
from skilldesk.store.tables import Verdict, now

_MOST_REQUESTS = 2000
_MOST_BYTES = 64 * 1024**2
# Between this machine's clock and the service's.
_CLOCK_DRIFT = timedelta(minutes=10)
# The service ends every batch within a day.
_LIFETIME = timedelta(hours=25)
# By the candidate's id.
Requests = dict[int, JudgeRequest]


class BatchJudge:
    def __init__(self, judge: ModelJudge, report: JudgeReport) -> None:
        self._judge = judge
        self._db = judge.desk.db
        self._report = report
        self._service = AnthropicBatches(judge.desk.settings.judge)

    def send(self, ids: Sequence[int]) -> Sequence[int]:
        """Sends as many as the cap allows, in order. Returns the ids that must be judged one by one instead."""
        with suppress(Busy), self._alone():
            requests = self._requests(ids[:_MOST_REQUESTS])
            batch = self._record(requests)
            if not batch:
                return []
            try:
                batch.id = self._service.send({digest: requests[n].prompt for digest, n in batch.candidates.items()})
            except CallFailed as failure:
                if not failure.may_be_charged:
                    self._drop(batch, 0)
                # The server has no batches, or will not take some request in this one and does not say which.
                if isinstance(failure, NotFound | TurnedDown):
                    self._report.over_budget = False
                    return ids
                raise
            self._db.write_through_outage(partial(keep_batch, batch=batch))
        return []

    def collect(self) -> None:
        """Stores the verdicts of the batches that have ended."""
        if not read_batches(self._db).open:
            return
        with suppress(Busy), self._alone():
            batches = read_batches(self._db)
            for batch in batches.open:
                try:
                    results = self._service.results(batch.id) if batch.id else self._find(batch, batches)
                except NotFound:
                    if now() - batch.sent > _LIFETIME:
                        self._drop(batch, None)
                    continue
                if results is not None:
                    self._store(batch, results)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Holds the lease, without which a batch that another process is sending would look like one never sent."""
        try:
            with lease(self._db, "batches", "Another process is tending the batches."):
                yield
        except CallFailed as failure:
            self._report.stop(str(failure))

    def _requests(self, ids: Sequence[int]) -> Requests:
        """Returns the requests for the first candidates, as many as one batch can hold."""
        requests = {}
        size = 0
        for number in ids:
            if size < _MOST_BYTES and (request := self._judge.request_about(number)):
                requests[number] = request
                size += size_of(request.prompt.message)
        return requests

    def _record(self, requests: Requests) -> Batch | None:
        """Records a batch of those that are still needed and fit the cap, and sets its money aside."""
        judge = self._judge
        settings = judge.desk.settings
        most = {number: PRICE_SHARE * judge.model.most_cost(request.prompt) for number, request in requests.items()}
        chosen = {}
        usd = 0.0
        with self._db.write() as session:
            require_running()
            left = budget.left_today(settings, session)
            busy = load_batches(session).digests | {spend.digest for spend in budget.under_way(settings, session)}
            for number, request in requests.items():
                if not is_open(session, number):
                    continue
                if usd + most[number] > left:
                    self._report.over_budget = True
                    break
                if request.digest not in busy and all(v.failure for v in judge.verdicts_on(session, request.digest)):
                    chosen[request.digest] = number
                    usd += most[number]
            if not chosen:
                return None
            reservation = budget.reserve(settings, session, "batch", usd)
            batch = Batch(reservation, now(), judge.model.name, judge.rubric.version, judge.model.prices, chosen)
            keep_batch(session, batch)
        return batch

    def _find(self, batch: Batch, batches: Batches) -> Results | None:
        """Looks for a batch whose id was lost. Only results tell whose a batch is, so it may wait for another's."""
        identified = batches.read + [other.id for other in batches.open]
        may_be_running = False
        for batch_id in self._service.made_since(batch.sent - _CLOCK_DRIFT, len(batch.candidates)):
            if batch_id in identified:
                continue
            results = self._service.results(batch_id)
            if results is None:
                may_be_running = True
            elif results.keys() == batch.candidates.keys():
                batch.id = batch_id
                return results
        if not may_be_running:
            self._drop(batch, 0)
        return None

    def _drop(self, batch: Batch, usd: float | None) -> None:
        with self._db.write() as session:
            close_batch(session, batch, usd)

    def _store(self, batch: Batch, results: Results) -> None:
        costs = {
            digest: PRICE_SHARE * batch.prices.cost(*reply.usage)
            for digest, reply in results.items()
            if isinstance(reply, Completion)
        }
        cost = sum(costs.values())
        requests = {n: request for n in batch.candidates.values() if (request := self._judge.request_about(n))}
        refused = [n for n, request in requests.items() if isinstance(results.get(request.digest), TurnedDown)]
        texts_are_at_fault = refused and (costs or self._is_working(requests[refused[0]], refused[0]))
        outcomes = []
        with self._db.write() as session:
            if not close_batch(session, batch, cost):
                return
            for number, request in requests.items():
                digest = request.digest
                reply = results.get(digest, CallFailed("The batch held no result for it"))
                if isinstance(reply, Completion) or (isinstance(reply, TurnedDown) and texts_are_at_fault):
                    verdict = Verdict(digest=digest, rubric=batch.rubric, model=batch.model, cost=costs.get(digest, 0))
                    store_verdict(session, verdict, request, reply)
                    outcomes.append(Judged.by(number, verdict))
                else:
                    outcomes.append(Judged(number, JudgeResult.FAILED, str(reply)))
        self._report.cost += cost
        # What failed in a batch was free, and is no reason to stop.
        for outcome in outcomes:
            self._report.count(outcome)

    def _is_working(self, request: JudgeRequest, number: int) -> bool:
        with suppress(ServiceUnusable, OverBudget, CalledOff):
            self._judge.require_working(request.prompt, partial(require_open, number))
            return True
        return False
