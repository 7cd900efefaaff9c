"""One verdict from Claude: paid for at most once, and only within the day's cap."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import update
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.judge import budget
from skilldesk.judge.request import JudgeRequest, Rubric, request_for
from skilldesk.queue.changes import queue_changed
from skilldesk.queue.scores import LOCAL
from skilldesk.settings.keys import secret
from skilldesk.skills.files import File, digest_of
from skilldesk.skills.text import one_line, storable
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Verdict

MOST_ATTEMPTS = 3
_STOPS = {
    "refusal": "it refused",
    "max_tokens": "its reply was cut off",
    "schema_enforcement_failed": "its reply did not follow the schema",
}
_ACCOUNT_FAULTS = {
    401: "Anthropic refused ANTHROPIC_API_KEY. Set a valid key, or unset it to judge locally.",
    402: "Anthropic asks for payment. Add credit, or unset ANTHROPIC_API_KEY to judge locally.",
    403: "ANTHROPIC_API_KEY is not allowed to make this request. Check the key's workspace.",
    404: "Anthropic does not know this model or address. Check judge.model and judge.api_url.",
}


class JudgeStopped(SkilldeskError):
    """No call can succeed until something is put right."""


class CallFailed(SkilldeskError):
    """The service gave no reply about this skill, so no attempt is used up."""


def has_key() -> bool:
    return bool(secret("ANTHROPIC_API_KEY"))


class Claude:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.settings = desk, desk.settings.judge
        self.rubric = Rubric.load(desk.settings)
        self.prices = budget.Prices.of(self.settings)
        self._client: Any = None

    def request(self, files: Sequence[File], kind: str, last_change: datetime | None) -> JudgeRequest:
        return request_for(files, kind, last_change, self.rubric, self.settings.model)

    def verdict(
        self,
        files: Sequence[File],
        kind: str,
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
                verdict = self._read(self._call(request), request, digest)
                cost = verdict.cost
                return verdict
            except _Retry as retry:
                cost, failure = retry.cost, retry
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
                if reservation := budget.reserve(self.desk, session, digest, self.prices.most(request.body)):
                    return reservation
            time.sleep(0.1)

    def _call(self, request: JudgeRequest) -> Any:
        import anthropic

        # The SDK's own retries could be charged beyond what was set aside.
        self._client = self._client or anthropic.Anthropic(
            api_key=secret("ANTHROPIC_API_KEY"),
            base_url=self.settings.api_url,
            max_retries=0,
            timeout=self.settings.timeout_seconds,
        )
        try:
            return self._client.messages.create(**request.body)
        except anthropic.APIStatusError as error:
            if error.status_code in _ACCOUNT_FAULTS:
                raise JudgeStopped(_ACCOUNT_FAULTS[error.status_code]) from None
            said = one_line(error.message.replace(secret("ANTHROPIC_API_KEY"), "…"))
            failure = CallFailed(f"Anthropic answered HTTP {error.status_code} ({said}). The next run tries again.")
            if error.status_code < 500 and error.status_code not in (408, 409, 429):
                raise failure from None
            after = error.response.headers.get("retry-after", "")
            raise _Retry(failure, 0, float(after) if after.isdigit() else None) from None
        except (anthropic.APIError, ValueError) as error:
            if "Connect" in type(error.__cause__).__name__:
                stopped = JudgeStopped(
                    f"Cannot reach Claude at {self.settings.api_url}. Check the network and judge.api_url."
                )
                raise _Retry(stopped, 0) from None
            raise _Retry(
                CallFailed(f"No whole reply came ({type(error).__name__}). The next run tries again."), None
            ) from None

    def _read(self, message: Any, request: JudgeRequest, digest: str) -> Verdict:
        verdict = Verdict(digest=digest, rubric=self.rubric.version, model=self.settings.model)
        try:
            usage = message.usage
            cached = (usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0)
            verdict.input_tokens, verdict.output_tokens = (usage.input_tokens + sum(cached), usage.output_tokens)
            verdict.cost = self.prices.cost(usage.input_tokens, usage.output_tokens, *cached)
            if message.stop_reason != "end_turn":
                category = getattr(message.stop_details, "category", None)
                cause = _STOPS.get(message.stop_reason, f"it stopped with {message.stop_reason}")
                verdict.failure = storable(one_line(f"{cause} ({category})." if category else f"{cause}."))
                return verdict
            text = "".join(block.text for block in message.content if block.type == "text")
            verdict.quality, verdict.freshness, verdict.details = request.read(text)
        except (ValueError, AttributeError, TypeError):
            verdict.failure = "its reply was not the JSON that was asked for."
        return verdict


class _Retry(Exception):
    def __init__(self, error: SkilldeskError, cost: float | None, wait: float | None = None) -> None:
        self.error, self.cost, self.wait = error, cost, wait


def _store(reservation: int, cost: float | None, verdict: Verdict | None, session: Session) -> None:
    if budget.settle(session, reservation, cost) and verdict:
        session.add(Verdict(**verdict.model_dump()))
        _apply(session, verdict)


def _apply(session: Session, verdict: Verdict) -> None:
    same = update(Candidate).where(col(Candidate.digest) == verdict.digest)
    if verdict.failure:
        # A refusal may be about the skill itself, so the local score must not go on vouching for it.
        session.exec(same.where(col(Candidate.judged_by) == LOCAL).values(judged_by=""))
    else:
        session.exec(same.values(quality=verdict.quality, freshness=verdict.freshness, judged_by=verdict.model))
    queue_changed(session)
