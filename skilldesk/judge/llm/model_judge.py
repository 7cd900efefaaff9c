"""One verdict from a model, paid for at most once."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import update
from sqlmodel import Session, col, select

from skilldesk.backends.interface import CallFailed, Completion, ServiceUnusable, TurnedDown, Usage
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import OverBudget
from skilldesk.judge.llm.open_batches import load_batches
from skilldesk.judge.llm.paid_model import Check, PaidModel
from skilldesk.judge.llm.request import JudgeRequest, Rubric, request_for
from skilldesk.queue.scores import LOCAL
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, digest_of
from skilldesk.skills.findings import gravest_first
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, Verdict
from skilldesk.text.display import one_line, storable

_MOST_ATTEMPTS = 3
SET_ASIDE = "it is set aside, since its text alone is turned down."


def is_given_up(failures: Sequence[str]) -> bool:
    """Whether content with these failed verdicts is sent no more."""
    return len(failures) >= _MOST_ATTEMPTS or any(failure.startswith(SET_ASIDE) for failure in failures)


class InBatch(SkilldeskError):
    pass


class _Settled(Exception):
    """The content needs no call."""


class ModelJudge:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.settings = desk, desk.settings.judge
        self.rubric, self.model = Rubric.load(desk.settings), PaidModel(desk)

    def request(self, files: Sequence[File], kind: Kind, last_change: datetime | None) -> JudgeRequest:
        return request_for(files, kind, last_change, self.rubric)

    def verdict(
        self,
        files: Sequence[File],
        kind: Kind,
        last_change: datetime | None,
        reserved: Callable[[], None] = lambda: None,
        still_needed: Check = lambda session: None,
    ) -> Verdict:
        """The stored verdict on this content, or a new one. It may be a failure. Raises OverBudget or CallFailed.

        `still_needed` may raise to call it off before any call, a retry included.
        """
        request, digest = self.request(files, kind, last_change), digest_of(files)
        with self.desk.db.read() as session:
            attempts = len(self.verdicts_on(session, digest))

        def check(session: Session) -> None:
            still_needed(session)
            earlier = self.verdicts_on(session, digest)
            failures = [verdict.failure for verdict in earlier]
            if len(earlier) > attempts or not all(failures) or is_given_up(failures):
                raise _Settled
            if digest in load_batches(session).digests:
                raise InBatch("It has been sent in a batch, whose verdicts come within a day.")

        def keep(completion: Completion, session: Session) -> None:
            cost = self.model.prices.cost(*completion.usage)
            verdict = Verdict(digest=digest, rubric=self.rubric.version, model=self.model.name, cost=cost)
            store_verdict(session, verdict, request, completion)

        try:
            self.model.complete(request.prompt, digest, check=check, reserved=reserved, keep=keep)
        except _Settled:
            with self.desk.db.write() as session:
                _apply(session, self.verdicts_on(session, digest)[-1])
        except ServiceUnusable:
            raise
        except CallFailed as failure:
            try:
                self.model.require_working(request.prompt, still_needed)
            except OverBudget:
                raise ServiceUnusable(f"{failure} Too little of the daily cap is left to try again.") from None
            if not isinstance(failure, TurnedDown):
                raise
            with self.desk.db.write() as session:
                keep(Completion("", Usage(), f"{SET_ASIDE} {failure}"), session)
        with self.desk.db.read() as session:
            return self.verdicts_on(session, digest)[-1]

    def verdicts_on(self, session: Session, digest: str) -> Sequence[Verdict]:
        same_terms = (Verdict.model == self.model.name, Verdict.rubric == self.rubric.version)
        return session.exec(
            select(Verdict).where(Verdict.digest == digest, *same_terms).order_by(col(Verdict.id))
        ).all()


def store_verdict(session: Session, verdict: Verdict, request: JudgeRequest, completion: Completion) -> None:
    """Fills the verdict in from the reply, and gives it to every candidate with that content."""
    verdict.input_tokens, verdict.output_tokens = completion.usage.input, completion.usage.output
    verdict.failure = storable(one_line(completion.failure, 400))
    try:
        if not verdict.failure:
            verdict.quality, verdict.freshness, verdict.details = request.read(completion)
    except ValueError:
        verdict.failure = "its reply was not the JSON that was asked for."
    session.add(verdict)
    _apply(session, verdict)


def _apply(session: Session, verdict: Verdict) -> None:
    same = update(Candidate).where(col(Candidate.digest) == verdict.digest)
    if verdict.failure:
        # A refusal may be about the skill itself, so the local score must not go on vouching for it.
        session.exec(same.where(col(Candidate.judged_by) == LOCAL).values(judged_by=""))
    else:
        session.exec(same.values(quality=verdict.quality, freshness=verdict.freshness, judged_by=verdict.model))
    if warnings := verdict.details.warnings:
        for candidate in session.exec(select(Candidate).where(Candidate.digest == verdict.digest)).all():
            candidate.findings = gravest_first([*candidate.findings, *warnings])
    queue_changed(session)
