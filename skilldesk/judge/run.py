"""Judging what waits: everything locally, then by a model in order of promise until the cap is reached."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from skilldesk.backends.choice import has_model, model_label
from skilldesk.backends.interface import CallFailed, ServiceUnusable
from skilldesk.judge.llm.batches import BatchJudge
from skilldesk.judge.llm.budget import OverBudget, spending_today
from skilldesk.judge.llm.model_judge import InBatch, ModelJudge, is_given_up
from skilldesk.judge.llm.open_batches import load_batches
from skilldesk.judge.llm.stopping import STOPPING, CalledOff, Interrupted, require_open
from skilldesk.judge.prepare import prepare
from skilldesk.judge.report import Judged, JudgeReport
from skilldesk.progress import Count, Progress, quietly
from skilldesk.shortlist.priority import by_promise
from skilldesk.shortlist.today import shortlist
from skilldesk.store.content import files_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Verdict

# How long the first call goes alone, so that a fault of the account costs one call.
_HEAD_START_SECONDS = 10

# Has candidates judged elsewhere, handing over each outcome until told to stop, and returns the ids left undone.
Dispatch = Callable[[Sequence[int], Callable[[Judged], bool]], list[int]]


def announcement(desk: Desk) -> str:
    settings = desk.settings.judge
    if not has_model(settings):
        return "No ANTHROPIC_API_KEY is set, so scores come from the local judge and nothing is spent."
    spent, set_aside = spending_today(desk)
    used = f"${spent:.2f} is spent" + (f" and ${set_aside:.2f} set aside" if set_aside else "")
    return f"{model_label(settings)} judges, capped at ${settings.daily_budget_usd:.2f} a day; {used}."


def judge(
    desk: Desk, progress: Progress = quietly, dispatch: Dispatch | None = None, *, scheduled: bool = False
) -> JudgeReport:
    """A scheduled run can wait, and so uses batches where the settings ask for them."""
    report = JudgeReport(examined=prepare(desk, progress))
    if not has_model(desk.settings.judge):
        return report
    model_judge = ModelJudge(desk)
    batches = BatchJudge(model_judge, report) if desk.settings.judge.backend == "anthropic" else None
    if batches:
        batches.collect()
    with _accounted(model_judge, report):
        ids = [] if report.must_stop else awaiting(model_judge)
        if batches and scheduled and desk.settings.judge.batches:
            ids = batches.send(ids)
        _judge_here(model_judge, dispatch(ids, report.add) if dispatch else ids, report, progress)
    return report


def tend_batches(desk: Desk) -> JudgeReport | None:
    """Between runs: reads the batches that have ended, and spends what they gave back of the cap on another."""
    with desk.db.read() as session:
        is_due = load_batches(session).open and desk.settings.judge.backend == "anthropic"
    if not is_due or not has_model(desk.settings.judge):
        return None
    batches = BatchJudge(model_judge := ModelJudge(desk), report := JudgeReport())
    batches.collect()
    if not (report.judged or report.unjudged):
        return None
    with _accounted(model_judge, report):
        if report.judged and desk.settings.judge.batches:
            batches.send(awaiting(model_judge))
    return report


def judge_again(desk: Desk, progress: Progress = quietly) -> JudgeReport:
    """Today's shortlist, where its verdicts are under an earlier rubric."""
    model_judge, report = ModelJudge(desk), JudgeReport(examined=prepare(desk, progress))
    with desk.db.read() as session:
        current = set(session.exec(select(Verdict.digest).where(*_given_by(model_judge), Verdict.failure == "")))
    with _accounted(model_judge, report):
        _judge_here(model_judge, [row.id for row, _ in shortlist(desk) if row.digest not in current], report, progress)
    return report


@contextmanager
def _accounted(model_judge: ModelJudge, report: JudgeReport) -> Iterator[None]:
    desk, report.model = model_judge.desk, model_judge.model.name
    before = spending_today(desk)
    yield
    spent, set_aside = (max(0, now - then) for now, then in zip(spending_today(desk), before, strict=True))
    report.cost, report.set_aside_usd = round(report.cost + spent, 6), round(set_aside, 6)
    with desk.db.read() as session:
        in_batches = len(load_batches(session).digests)
    report.close(len(awaiting(model_judge)), in_batches)


def _given_by(model_judge: ModelJudge, *earlier: str) -> tuple[ColumnElement[bool], ...]:
    return col(Verdict.model) == model_judge.model.name, col(Verdict.rubric).in_([model_judge.rubric.version, *earlier])


def _judge_here(model_judge: ModelJudge, ids: Sequence[int], report: JudgeReport, progress: Progress) -> None:
    pending, lock, in_order, interrupted = iter(ids), threading.Lock(), threading.Lock(), threading.Event()
    judged_elsewhere, first_done = report.judged, threading.Event()

    def work() -> None:
        while True:
            # Money is set aside in turn, or a thread that starts late could find it spent on less promising skills.
            with ExitStack() as turn:
                turn.enter_context(in_order)
                if report.must_stop or interrupted.is_set() or not (number := next(pending, None)):
                    return
                outcome = judge_one(model_judge, number, reserved=turn.close, interrupted=interrupted)
            with lock:
                report.add(outcome)
                progress(Count(f"Judging with {report.model}", report.judged - judged_elsewhere, len(ids)))
            first_done.set()

    if ids:
        progress(Count(f"Judging with {report.model}", 0, len(ids)))
    with ThreadPoolExecutor(model_judge.settings.concurrency) as pool:
        try:
            first = pool.submit(work)
            first.add_done_callback(lambda _: first_done.set())
            first_done.wait(_HEAD_START_SECONDS)
            # A pool takes no more work once Python has begun to exit.
            others = 0 if STOPPING.is_set() else model_judge.settings.concurrency - 1
            for worker in [first, *(pool.submit(work) for _ in range(others))]:
                worker.result()
        finally:
            interrupted.set()


def judge_one(
    model_judge: ModelJudge,
    number: int,
    reserved: Callable[[], None] = lambda: None,
    interrupted: threading.Event = STOPPING,
) -> Judged:
    def still_needed(session: Session) -> None:
        if interrupted.is_set():
            raise Interrupted
        require_open(number, session)

    with model_judge.desk.db.read() as session:
        candidate = session.get(Candidate, number)
    try:
        if candidate and (files := files_of(model_judge.desk.db, candidate.digest)):
            reason = model_judge.verdict(files, candidate.kind, candidate.last_change, reserved, still_needed).failure
            return Judged(number, "unjudged" if reason else "judged", reason)
    except (InBatch, CalledOff):
        pass
    except OverBudget:
        return Judged(number, "over budget")
    except CallFailed as error:
        return Judged(number, "stopped" if isinstance(error, ServiceUnusable) else "failed", str(error))
    return Judged(number)


def awaiting(model_judge: ModelJudge) -> list[int]:
    """One candidate for each content that lacks the model's verdict: the shortlist, one of each group, then copies."""
    desk, model = model_judge.desk, model_judge.model.name
    listed = {candidate.digest for candidate, _ in shortlist(desk)}
    with desk.db.read() as session:
        given = select(Verdict.digest, Verdict.failure, Verdict.rubric)
        verdicts = session.exec(given.where(*_given_by(model_judge, *model_judge.rubric.earlier))).all()
        rows, sent = by_promise(desk, session), load_batches(session).digests
    judged = {digest for digest, failure, _ in verdicts if not failure}
    failures = defaultdict(list)
    for digest, failure, rubric in verdicts:
        if rubric == model_judge.rubric.version:
            failures[digest].append(failure)
    read_in_group = Counter(row.copy_group for row in rows if row.digest in judged)
    turns: dict[str, tuple[bool, int, int]] = {}
    for row in sorted(rows, key=lambda row: row.digest not in listed):
        is_settled = row.judged_by == model if row.digest in judged else is_given_up(failures.get(row.digest, []))
        if not is_settled and row.digest not in turns and row.digest not in sent:
            is_copy = row.digest not in listed and read_in_group[row.copy_group] > 0
            turns[row.digest] = (is_copy, len(turns), row.id)
            read_in_group[row.copy_group] += 1
    return [number for *_, number in sorted(turns.values())]
