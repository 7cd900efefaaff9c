"""Getting one verdict from a model, which is paid for at most once."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlmodel import Session, col, select

from skilldesk.backends.faults import CallFailed, ContextTooSmall, ServiceUnusable, TurnedDown
from skilldesk.backends.interface import MALFORMED, Completion, Prompt
from skilldesk.backends.model import Model
from skilldesk.backends.spending import OverBudget
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import Check, DailyCap
from skilldesk.judge.llm.open_batches import load_batches
from skilldesk.judge.llm.request import JudgeRequest, Rubric, request_for, stored_line
from skilldesk.judge.standing import apply_verdicts
from skilldesk.skills.subjects import subjects_of
from skilldesk.store.content import files_of
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, Source, Verdict

_MOST_ATTEMPTS = 3


def is_given_up(were_set_aside: Sequence[bool]) -> bool:
    """Says whether content is sent no more, given whether each of its failed attempts set it aside."""
    return len(were_set_aside) >= _MOST_ATTEMPTS or any(were_set_aside)


class InBatch(SkilldeskError):
    """The content waits for its verdict in a batch."""


class _NoCallNeeded(Exception):
    """The content has a verdict, or has been given up."""


class ModelJudge:
    def __init__(self, desk: Desk, *, is_insistent: bool = False) -> None:
        """An insistent one tries even what has been given up."""
        self.desk = desk
        self._is_insistent = is_insistent
        self.rubric = Rubric.load(desk.settings)
        self.model = Model(desk.settings.judge)

    def request_about(self, number: int) -> JudgeRequest | None:
        """Returns None for a candidate whose files are no longer stored."""
        with self.desk.db.read() as session:
            candidate = session.get(Candidate, number)
        if candidate and (files := files_of(self.desk.db, candidate.digest)):
            return request_for(files, candidate.kind, self.rubric)
        return None

    def verdict(
        self,
        request: JudgeRequest,
        still_needed: Check = lambda session: None,
        on_set_aside: Callable[[], None] | None = None,
    ) -> Verdict:
        """Returns the stored verdict on this content, or a new one, which may be a failure.

        `still_needed` may raise to call it off before any call, a retry included. Raises OverBudget or CallFailed.
        """
        db = self.desk.db
        digest = request.digest
        with db.read() as session:
            attempts = len(self.verdicts_on(session, digest))

        def check(session: Session) -> None:
            still_needed(session)
            earlier = self.verdicts_on(session, digest)
            failures = [verdict.is_set_aside for verdict in earlier if verdict.failure]
            # Another process has just tried, or an attempt succeeded.
            if len(earlier) > min(attempts, len(failures)) or (is_given_up(failures) and not self._is_insistent):
                raise _NoCallNeeded
            if digest in load_batches(session).digests:
                raise InBatch("It has been sent in a batch, whose verdicts come within a day.")

        def keep(session: Session, reply: Completion | TurnedDown) -> None:
            verdict = Verdict(digest=digest, rubric=self.rubric.version, model=self.model.name)
            if isinstance(reply, Completion):
                verdict.cost = self.model.prices.cost(*reply.usage)
            store_verdict(session, verdict, request, reply)

        try:
            self.model.complete(request.prompt, DailyCap(self.desk, digest, check, on_set_aside, keep))
        except _NoCallNeeded:
            with db.write() as session:
                _apply(session, digest)
        except (ServiceUnusable, ContextTooSmall):
            raise
        except CallFailed as failure:
            try:
                self.require_working(request.prompt, still_needed)
            except OverBudget:
                raise _unusable(failure, "Too little of the daily cap is left to try again.") from None
            if not isinstance(failure, TurnedDown):
                raise
            with db.write() as session:
                keep(session, failure)
        with db.read() as session:
            return self.verdicts_on(session, digest)[-1]

    def require_working(self, failed: Prompt, check: Check) -> None:
        """Tells a fault of one text from a fault of the service or the account, by asking again without the text."""
        probe = replace(failed, message="There is nothing to read.", most_output_tokens=16)
        try:
            self.model.complete(probe, DailyCap(self.desk, "probe", check))
        except ServiceUnusable:
            raise
        except CallFailed as failure:
            raise _unusable(failure, "A request with no skill in it fared no better.") from None

    def verdicts_on(self, session: Session, digest: str) -> Sequence[Verdict]:
        verdicts = select(Verdict).filter_by(digest=digest, model=self.model.name, rubric=self.rubric.version)
        return session.exec(verdicts.order_by(col(Verdict.id))).all()


def _unusable(failure: CallFailed, advice: str) -> ServiceUnusable:
    return ServiceUnusable(failure.cause, failure.detail, advice)


def store_verdict(session: Session, verdict: Verdict, request: JudgeRequest, reply: Completion | TurnedDown) -> None:
    """Fills the verdict in from the reply, and gives it to every candidate with that content."""
    if isinstance(reply, TurnedDown):
        verdict.is_set_aside = True
        verdict.failure = stored_line(f"it is set aside, since its text alone is turned down. {reply}")
    else:
        verdict.input_tokens = reply.usage.input
        verdict.output_tokens = reply.usage.output
        verdict.failure = stored_line(reply.failure)
        try:
            if not verdict.failure:
                verdict.quality, verdict.freshness, verdict.details = request.read(reply)
        except ValueError:
            verdict.failure = MALFORMED
    session.add(verdict)
    _apply(session, verdict.digest)


def _apply(session: Session, digest: str) -> None:
    verdicts = find_all(session, Verdict, digest=digest)
    same = select(Candidate, Source.location).join(Source).where(Candidate.digest == digest)
    for candidate, location in session.exec(same).all():
        subjects = subjects_of(candidate.name, candidate.description, candidate.path, location)
        apply_verdicts(candidate, subjects, verdicts)
    queue_changed(session)
