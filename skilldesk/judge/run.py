"""Judging what waits: everything locally, then by Claude in order of promise until the cap is reached."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal

from sqlmodel import col, select

from skilldesk.judge.backends.anthropic_api import has_key
from skilldesk.judge.backends.interface import CallFailed, JudgeStopped
from skilldesk.judge.budget import OverBudget, spent_today
from skilldesk.judge.model_judge import MOST_ATTEMPTS, ModelJudge
from skilldesk.judge.prepare import prepare
from skilldesk.progress import Progress, quietly
from skilldesk.queue.rows import summaries
from skilldesk.queue.scores import LOCAL, merit
from skilldesk.queue.shortlist import shortlist
from skilldesk.store.content import files_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Verdict
from skilldesk.store.vocabulary import OPEN_STATES

_MOST_FAILURES_IN_A_ROW = 5


@dataclass(frozen=True)
class Judged:
    """How one candidate fared."""

    id: int
    result: Literal["judged", "unjudged", "skipped", "over budget", "failed", "stopped"] = "skipped"
    reason: str = ""


@dataclass
class JudgeReport:
    judged_by: str = LOCAL
    examined: int = 0
    judged: int = 0
    unjudged: list[Judged] = field(default_factory=list)
    # How many still wait for Claude, and why it stopped short of them.
    left: int = 0
    over_budget: bool = False
    error: str = ""
    cost: float = 0
    # Not a field, so not in the JSON.
    failures_in_a_row = 0

    def add(self, outcome: Judged) -> bool:
        """Returns whether to go on."""
        self.judged += outcome.result == "judged"
        self.over_budget |= outcome.result == "over budget"
        self.failures_in_a_row = self.failures_in_a_row + 1 if outcome.result == "failed" else 0
        if outcome.result in ("unjudged", "failed"):
            self.unjudged.append(outcome)
        if outcome.result == "stopped" or self.failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            self.error = outcome.reason
        return not self.must_stop

    @property
    def must_stop(self) -> bool:
        return self.over_budget or bool(self.error)


# Has candidates judged elsewhere, handing over each outcome until told to stop, and returns the ids left undone.
Dispatch = Callable[[Sequence[int], Callable[[Judged], bool]], list[int]]


def announcement(desk: Desk) -> str:
    if not has_key():
        return "No ANTHROPIC_API_KEY is set, so scores come from the local judge and nothing is spent."
    judge = desk.settings.judge
    return f"{judge.model} judges, capped at ${judge.daily_budget_usd:.2f} a day; ${spent_today(desk):.2f} is spent."


def judge(desk: Desk, progress: Progress = quietly, dispatch: Dispatch | None = None) -> JudgeReport:
    report = JudgeReport(examined=prepare(desk, progress))
    if not has_key():
        return report
    claude, before = ModelJudge(desk), spent_today(desk)
    report.judged_by = claude.settings.model
    ids = awaiting(claude)
    _judge_here(claude, dispatch(ids, report.add) if dispatch else ids, report, progress)
    if report.failures_in_a_row and not report.judged:
        report.error = report.error or report.unjudged[-1].reason
    report.left, report.cost = len(awaiting(claude)), round(max(0, spent_today(desk) - before), 6)
    return report


def _judge_here(claude: ModelJudge, ids: Sequence[int], report: JudgeReport, progress: Progress) -> None:
    pending, lock, in_order, interrupted = iter(ids), threading.Lock(), threading.Lock(), threading.Event()
    judged_elsewhere = report.judged

    def work() -> None:
        while True:
            # Money is set aside in turn, or a thread that starts late could find it spent on less promising skills.
            with ExitStack() as turn:
                turn.enter_context(in_order)
                if report.must_stop or interrupted.is_set() or not (number := next(pending, None)):
                    return
                outcome = judge_one(claude, number, reserved=turn.close)
            with lock:
                report.add(outcome)
                progress(f"Claude is judging: {report.judged - judged_elsewhere:,} of {len(ids):,}")

    if ids:
        progress(f"Claude is judging: 0 of {len(ids):,}")
    with ThreadPoolExecutor(claude.settings.concurrency) as pool:
        try:
            for worker in [pool.submit(work) for _ in range(claude.settings.concurrency)]:
                worker.result()
        finally:
            interrupted.set()


def judge_one(claude: ModelJudge, number: int, reserved: Callable[[], None] = lambda: None) -> Judged:
    with claude.desk.db.read() as session:
        candidate = session.get(Candidate, number)
    try:
        if candidate and (files := files_of(claude.desk.db, candidate.digest)):
            reason = claude.verdict(files, candidate.kind, candidate.last_change, reserved).failure
            return Judged(number, "unjudged" if reason else "judged", reason)
    except OverBudget:
        return Judged(number, "over budget")
    except (CallFailed, JudgeStopped) as error:
        return Judged(number, "failed" if isinstance(error, CallFailed) else "stopped", str(error))
    return Judged(number)


def awaiting(claude: ModelJudge) -> list[int]:
    """One candidate for each content that lacks Claude's verdict: the shortlist, one of each group, then copies."""
    desk, model = claude.desk, claude.settings.model
    listed = {candidate.digest for candidate, _ in shortlist(desk)}
    with desk.db.read() as session:
        same_terms = (Verdict.model == model, Verdict.rubric == claude.rubric.version)
        verdicts = session.exec(select(Verdict.digest, Verdict.failure).where(*same_terms)).all()
        rows = list(summaries(session, col(Candidate.state).in_(OPEN_STATES)))
    judged = {digest for digest, failure in verdicts if not failure}
    failures = Counter(digest for digest, failure in verdicts if failure)
    read_in_group = Counter(row.copy_group for row in rows if row.digest in judged)
    turns: dict[str, tuple[bool, int, int]] = {}
    for row in sorted(rows, key=lambda row: (row.digest not in listed, bool(row.alarms), -merit(row), row.id)):
        is_settled = row.judged_by == model if row.digest in judged else failures[row.digest] >= MOST_ATTEMPTS
        if not is_settled and row.digest not in turns:
            is_copy = row.digest not in listed and read_in_group[row.copy_group] > 0
            turns[row.digest] = (is_copy, len(turns), row.id)
            read_in_group[row.copy_group] += 1
    return [number for *_, number in sorted(turns.values())]
