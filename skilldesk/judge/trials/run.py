"""Running a trial within its budget, and keeping what it found."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from sqlmodel import Session

from skilldesk.backends.interface import CallFailed, Completion, Prompt
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import OverBudget
from skilldesk.judge.llm.paid_model import Check, PaidModel
from skilldesk.judge.llm.stopping import Interrupted, require_running, state_of
from skilldesk.judge.trials import prompts
from skilldesk.judge.trials.pairing import tried
from skilldesk.judge.trials.plan import TrialPlan, TrialTask, as_tasks
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.trial_results import LEAST_TASKS, concluded
from skilldesk.store.leases import lease
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.trial_tables import AnswerPair, Trial
from skilldesk.store.vocabulary import TaskOrigin
from skilldesk.text.display import counted, storable


class _Stopped(Exception):
    pass


class TrialBudget:
    """Calls for one trial or several, within one budget. After a fault or at a limit, it makes no more."""

    def __init__(self, model: PaidModel, usd: float) -> None:
        self._model, self._left, self._under_way, self._changed = model, usd, 0, threading.Condition()
        self.spent, self.stopped_by = 0.0, ""

    def ask(self, prompt: Prompt, check: Check) -> Completion:
        most, cost = self._model.most_cost(prompt), None
        with self._changed:
            self._changed.wait_for(lambda: most <= self._left or not self._under_way)
            if most > self._left:
                self.stopped_by = self.stopped_by or "The next call might have cost more than trial.budget_usd allows."
            if self.stopped_by:
                raise _Stopped
            self._left, self._under_way = self._left - most, self._under_way + 1
        try:
            completion = self._model.complete(
                prompt, f"trial {secrets.token_hex(8)}", check=partial(self._check, check)
            )
            cost = self._model.prices.cost(*completion.usage)
            return completion
        except OverBudget:
            self.stopped_by = "The daily cap was reached (judge.daily_budget_usd)."
        except CallFailed as failure:
            self.stopped_by = storable(str(failure))
        finally:
            with self._changed:
                self._left, self.spent = self._left + most - (cost or 0), self.spent + (cost or 0)
                self._under_way -= 1
                self._changed.notify_all()
        raise _Stopped

    def _check(self, check: Check, session: Session) -> None:
        """A call may have waited for its turn or for a retry since it was allowed."""
        if self.stopped_by:
            raise _Stopped
        check(session)


def run_trial(plan: TrialPlan, progress: Progress = quietly, purse: TrialBudget | None = None) -> Trial:
    """One that is stopped before it has cost or compared anything is an error, and is not kept."""
    db, candidate, purse = plan.model.desk.db, plan.candidate, purse or TrialBudget(plan.model, plan.cost.at_most_usd)
    trial = Trial(digest=candidate.digest, name=candidate.name, against=plan.against, model=plan.model.name)
    trial.caveat, before = plan.cost.cannot_tell, purse.spent
    if not trial.caveat:
        with lease(db, f"trial {candidate.digest}", "A trial of it is already under way."):
            trial.pairs = _pairs(plan, purse, progress)
        trial.cost, trial.conclusion = round(purse.spent - before, 6), concluded(trial.pairs)
        if purse.stopped_by and not trial.pairs and not trial.cost:
            raise SkilldeskError(f"The trial could not start. {purse.stopped_by}")
        if len(trial.pairs) < plan.cost.tasks:
            done = f"Only {len(trial.pairs)} of {counted(plan.cost.tasks, 'task')} could be compared"
            done += f", and it takes {LEAST_TASKS} to tell." if len(trial.pairs) < LEAST_TASKS else "."
            trial.caveat = f"{done} {purse.stopped_by}".strip()
    with db.write() as session:
        session.add(trial)
        queue_changed(session)
    return trial


def _pairs(plan: TrialPlan, purse: TrialBudget, progress: Progress) -> list[AnswerPair]:
    with plan.model.desk.db.read() as session:
        first_state = state_of(session, plan.candidate.id)

    def still_needed(session: Session) -> None:
        # A person may try a candidate in any state, so only a change calls the trial off.
        if state_of(session, plan.candidate.id) != first_state:
            raise _Stopped

    ask = partial(purse.ask, check=still_needed)

    def pair_for(task: TrialTask) -> AnswerPair | None:
        with suppress(_Stopped):
            return tried(ask, task, plan.skill, plan.baseline)
        return None

    progress(f"Trying {plan.candidate.name}")
    tasks, pairs = _tasks(plan, ask), list[AnswerPair]()
    require_running()
    with ThreadPoolExecutor(plan.model.desk.settings.judge.concurrency) as pool:
        try:
            for done, pair in enumerate(pool.map(pair_for, tasks), 1):
                progress(Count(f"Trying {plan.candidate.name}", done, len(tasks)))
                pairs += [pair] if pair else []
        except KeyboardInterrupt:
            purse.stopped_by = str(Interrupted())
            raise
    return pairs


def _tasks(plan: TrialPlan, ask: Callable[[Prompt], Completion]) -> list[TrialTask]:
    if lacking := plan.cost.tasks - len(plan.tasks):
        with suppress(_Stopped, ValueError):
            reply = ask(prompts.writing_tasks(plan.candidate.description, lacking))
            written = reply.read_as(prompts.WrittenTasks).tasks
            return as_tasks(written, TaskOrigin.DESCRIPTION, plan.tasks)[: plan.cost.tasks]
    return plan.tasks
