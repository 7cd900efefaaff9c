"""Running a trial within its budget, and keeping what it found."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sqlmodel import Session

from skilldesk.backends.faults import CallFailed
from skilldesk.backends.interface import Completion, Prompt
from skilldesk.backends.spending import Charge, OverBudget, fits
from skilldesk.backends.stopping import Interrupted, require_running
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import DailyCap
from skilldesk.judge.llm.still_open import CalledOff, state_of
from skilldesk.judge.trials import prompts
from skilldesk.judge.trials.pairing import Ask, compare_answers
from skilldesk.judge.trials.plan import TrialPlan, TrialTask, with_tasks
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.trial_results import LEAST_TASKS, concluded
from skilldesk.store.database import Database
from skilldesk.store.leases import is_held, lease
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.trial_tables import AnswerPair, Trial
from skilldesk.store.vocabulary import TaskOrigin
from skilldesk.text.display import counted, storable

_CAP_REACHED = "The next call might have cost more than trial.budget_usd allows."


class TrialBudget:
    """The cap on one trial, or on several that share it. It is counted in memory."""

    def __init__(self, usd: float) -> None:
        self._left = usd
        self._under_way = 0.0
        self._lock = threading.Lock()
        self.spent = 0.0
        # The fault or the cap after which no more calls are made.
        self.stopped_by = ""

    def set_aside(self, usd: float) -> bool:
        with self._lock:
            if not fits(usd, self._left, self._under_way, _CAP_REACHED):
                return False
            self._left -= usd
            self._under_way += usd
            return True

    def settle(self, charge: Charge) -> None:
        with self._lock:
            self._under_way -= charge.most
            if charge.cost is not None:
                self._left += charge.most - charge.cost
                self.spent += charge.cost


def run_trial(plan: TrialPlan, progress: Progress = quietly, budget: TrialBudget | None = None) -> Trial:
    """A trial that is stopped before it has cost or compared anything is an error, and is not kept."""
    plan.cost.require_affordable()
    candidate = plan.candidate
    trial = Trial(digest=candidate.digest, name=candidate.name, against=plan.against, model=plan.model.name)
    trial.caveat = plan.cost.cannot_tell
    if not trial.caveat:
        budget = budget or TrialBudget(plan.cost.at_most_usd)
        spent_before = budget.spent
        declined: list[str] = []
        with lease(plan.desk.db, _lease_name(candidate.digest), "A trial of it is already under way."):
            trial.pairs = _pairs(plan, _asker(plan, budget, declined), budget, progress)
        trial.cost = round(budget.spent - spent_before, 6)
        trial.conclusion = concluded(trial.pairs)
        if budget.stopped_by and not trial.pairs and not trial.cost:
            raise SkilldeskError(f"The trial could not start. {budget.stopped_by}")
        if (done := len(trial.pairs)) < plan.cost.tasks:
            too_few = f", and it takes {LEAST_TASKS} to tell" if done < LEAST_TASKS else ""
            shortfall = f"Only {done} of {counted(plan.cost.tasks, 'task')} could be compared{too_few}."
            cause = f"The model gave no answer: {declined[0]}" if declined else ""
            trial.caveat = f"{shortfall} {budget.stopped_by or cause}".strip()
    with plan.desk.db.write() as session:
        session.add(trial)
        queue_changed(session)
    return trial


def _lease_name(digest: str) -> str:
    return f"trial {digest}"


def is_under_way(db: Database, digest: str) -> bool:
    with db.read() as session:
        return is_held(session, _lease_name(digest))


def _asker(plan: TrialPlan, budget: TrialBudget, declined: list[str]) -> Ask:
    """Returns a way to ask the model, which raises CalledOff after any fault or once a cap is reached.

    It adds to `declined` why the model gave no answer, each time that it gives none.
    """
    with plan.desk.db.read() as session:
        first_state = state_of(session, plan.candidate.id)

    def still_needed(session: Session) -> None:
        # A person may try a candidate in any state, so only a change calls the trial off.
        if budget.stopped_by or state_of(session, plan.candidate.id) != first_state:
            raise CalledOff

    def ask(prompt: Prompt) -> Completion:
        daily_cap = DailyCap(plan.desk, f"trial {secrets.token_hex(8)}", still_needed)
        try:
            completion = plan.model.complete(prompt, budget, daily_cap)
        except (OverBudget, CallFailed) as error:
            budget.stopped_by = budget.stopped_by or storable(str(error))
            raise CalledOff from None
        if completion.failure and not completion.text:
            declined.append(storable(completion.failure))
        return completion

    return ask


def _pairs(plan: TrialPlan, ask: Ask, budget: TrialBudget, progress: Progress) -> list[AnswerPair]:
    activity = f"Trying {plan.candidate.name}"
    progress(activity)
    tasks = _tasks(plan, ask)
    require_running()
    pairs = []
    with ThreadPoolExecutor(plan.desk.settings.judge.concurrency) as pool:
        try:
            for pair in pool.map(lambda task: compare_answers(ask, task, plan.skill, plan.baseline), tasks):
                pairs.append(pair)
                progress(Count(activity, len(pairs), len(tasks)))
        except KeyboardInterrupt:
            budget.stopped_by = str(Interrupted())
            raise
    return [pair for pair in pairs if pair]


def _tasks(plan: TrialPlan, ask: Ask) -> list[TrialTask]:
    """Returns the plan's tasks, and as many more as the model must write."""
    if lacking := plan.cost.tasks - len(plan.tasks):
        with suppress(CalledOff, ValueError):
            reply = ask(prompts.writing_tasks(plan.candidate.description, lacking))
            written = reply.read_as(prompts.WrittenTasks).tasks
            return with_tasks(plan.tasks, written, TaskOrigin.DESCRIPTION)[: plan.cost.tasks]
    return plan.tasks
