"""Judging what waits: everything locally, then by a model in order of promise until the cap is reached."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from sqlmodel import Session, col, select

from skilldesk.backends.choice import has_model, model_label
from skilldesk.backends.faults import CallFailed, ServiceUnusable
from skilldesk.backends.spending import OverBudget
from skilldesk.backends.stopping import STOPPING, Interrupted
from skilldesk.judge.llm.batches import BatchJudge
from skilldesk.judge.llm.budget import spending_today
from skilldesk.judge.llm.model_judge import InBatch, ModelJudge, is_given_up
from skilldesk.judge.llm.open_batches import load_batches, read_batches
from skilldesk.judge.llm.still_open import CalledOff, require_open
from skilldesk.judge.prepare import prepare
from skilldesk.judge.report import Judged, JudgeReport, JudgeResult
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.scores import is_model
from skilldesk.shortlist.priority import by_promise
from skilldesk.shortlist.today import shortlist
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Verdict

# How long the first call goes alone, so that a fault of the account costs one call.
_HEAD_START_SECONDS = 10

# Has candidates judged elsewhere, handing over each outcome until told to stop, and returns the ids left undone.
Dispatch = Callable[[Sequence[int], Callable[[Judged], bool]], Sequence[int]]


def announcement(desk: Desk) -> str:
    """Says who judges, and how much of the cap is used."""
    settings = desk.settings.judge
    if not has_model(settings):
        return "No ANTHROPIC_API_KEY is set, so only the rules and the local judge read skills, and nothing is spent."
    spent, set_aside = spending_today(desk)
    held = f" and ${set_aside:.2f} set aside" if set_aside else ""
    return (
        f"{model_label(settings)} judges, capped at ${settings.daily_budget_usd:.2f} a day; "
        f"${spent:.2f} is spent{held}."
    )


def judge(desk: Desk, progress: Progress, dispatch: Dispatch, *, scheduled: bool) -> JudgeReport:
    """A scheduled run can wait, and so uses batches where the settings ask for them."""
    settings = desk.settings.judge
    report = JudgeReport(examined=prepare(desk, progress))
    if not has_model(settings):
        return report
    model_judge = ModelJudge(desk)
    batches = BatchJudge(model_judge, report) if settings.backend == "anthropic" else None
    if batches:
        batches.collect()
    with _accounted(model_judge, report):
        if not report.must_stop:
            ids = awaiting(model_judge)
            if batches and scheduled and settings.batches:
                ids = batches.send(ids)
            _judge_here(model_judge, dispatch(ids, report.add), report, progress)
    return report


def tend_batches(desk: Desk) -> JudgeReport | None:
    """Reads the batches that have ended between runs, and spends what they gave back of the cap on another."""
    settings = desk.settings.judge
    if not (read_batches(desk.db).open and settings.backend == "anthropic" and has_model(settings)):
        return None
    model_judge = ModelJudge(desk)
    report = JudgeReport()
    batches = BatchJudge(model_judge, report)
    batches.collect()
    if not (report.judged or report.unjudged):
        return None
    with _accounted(model_judge, report):
        if report.judged and settings.batches:
            batches.send(awaiting(model_judge))
    return report


def judge_again(desk: Desk, progress: Progress = quietly) -> JudgeReport:
    """Judges those of today's shortlist that have no verdict under this rubric, even if they were given up."""
    model_judge = ModelJudge(desk, is_insistent=True)
    report = JudgeReport(examined=prepare(desk, progress))
    given = select(Verdict.digest).filter_by(model=model_judge.model.name, rubric=model_judge.rubric.version)
    with desk.db.read() as session:
        current = set(session.exec(given.filter_by(failure="")))
    with _accounted(model_judge, report):
        _judge_here(model_judge, [row.id for row, _ in shortlist(desk) if row.digest not in current], report, progress)
    return report


@contextmanager
def _accounted(model_judge: ModelJudge, report: JudgeReport) -> Iterator[None]:
    """Adds what was spent meanwhile to the report, and closes it."""
    desk = model_judge.desk
    report.model = model_judge.model.name
    before = spending_today(desk)
    yield
    after = spending_today(desk)
    report.cost = round(report.cost + max(0, after.spent - before.spent), 6)
    report.set_aside_usd = round(max(0, after.set_aside - before.set_aside), 6)
    report.close(len(awaiting(model_judge)), len(read_batches(desk.db).digests))


def _judge_here(model_judge: ModelJudge, ids: Sequence[int], report: JudgeReport, progress: Progress) -> None:
    pending = iter(ids)
    judged_elsewhere = report.judged
    reporting = threading.Lock()
    # Money is set aside in turn, or a thread that starts late could find it spent on less promising skills.
    in_order = threading.Lock()
    interrupted = threading.Event()
    first_done = threading.Event()

    def show_progress() -> None:
        progress(Count(f"Judging with {report.model}", report.judged - judged_elsewhere, len(ids)))

    def work() -> None:
        while True:
            with ExitStack() as turn:
                turn.enter_context(in_order)
                number = next(pending, None)
                if not number or report.must_stop or interrupted.is_set():
                    return
                outcome = judge_one(model_judge, number, on_set_aside=turn.close, interrupted=interrupted)
            with reporting:
                report.add(outcome)
                show_progress()
            first_done.set()

    if not ids:
        return
    show_progress()
    concurrency = model_judge.desk.settings.judge.concurrency
    with ThreadPoolExecutor(concurrency) as pool:
        try:
            workers = [pool.submit(work)]
            workers[0].add_done_callback(lambda _: first_done.set())
            first_done.wait(_HEAD_START_SECONDS)
            # A pool takes no more work once Python has begun to exit.
            if not STOPPING.is_set():
                workers += [pool.submit(work) for _ in range(1, concurrency)]
            for worker in workers:
                worker.result()
        finally:
            interrupted.set()


def judge_one(
    model_judge: ModelJudge,
    number: int,
    on_set_aside: Callable[[], None] | None = None,
    interrupted: threading.Event = STOPPING,
) -> Judged:
    def still_needed(session: Session) -> None:
        if interrupted.is_set():
            raise Interrupted
        require_open(number, session)

    try:
        if request := model_judge.request_about(number):
            return Judged.by(number, model_judge.verdict(request, still_needed, on_set_aside))
    except (InBatch, CalledOff):
        pass
    except OverBudget:
        return Judged(number, JudgeResult.OVER_BUDGET)
    except ServiceUnusable as error:
        return Judged(number, JudgeResult.STOPPED, str(error))
    except CallFailed as error:
        return Judged(number, JudgeResult.FAILED, str(error))
    return Judged(number)


def awaiting(model_judge: ModelJudge) -> Sequence[int]:
    """Returns a candidate for each content that needs a verdict: the shortlist, one of each group, then copies.

    A verdict under an earlier rubric stands until its skill is listed.
    """
    desk = model_judge.desk
    model = model_judge.model.name
    rubric = model_judge.rubric.version
    listed = {candidate.digest: place for place, (candidate, _) in enumerate(shortlist(desk))}
    is_earlier = col(Verdict.rubric).in_(model_judge.rubric.earlier) & col(Verdict.digest).not_in(listed)
    standing = (col(Verdict.rubric) == rubric) | is_earlier
    failed = select(Verdict.digest, Verdict.is_set_aside).where(Verdict.failure != "")
    failures = defaultdict(list)
    with desk.db.read() as session:
        judged = set(session.exec(select(Verdict.digest).filter_by(model=model, failure="").where(standing)))
        for digest, is_set_aside in session.exec(failed.filter_by(model=model, rubric=rubric)):
            failures[digest].append(is_set_aside)
        rows = by_promise(desk, session)
        taken = load_batches(session).digests
    groups_read = {row.copy_group for row in rows if row.digest in judged}
    first = []
    copies = []
    # Of the listed ones, those that have no verdict at all come first.
    places = {row.id: (is_model(row.judged_by), listed[row.digest]) for row in rows if row.digest in listed}
    for row in sorted(rows, key=lambda row: places.get(row.id, (True, len(listed)))):
        is_settled = row.digest in judged or is_given_up(failures[row.digest])
        if is_settled or row.digest in taken:
            continue
        if row.digest in listed or row.copy_group not in groups_read:
            first.append(row.id)
        else:
            copies.append(row.id)
        taken.add(row.digest)
        groups_read.add(row.copy_group)
    return first + copies
