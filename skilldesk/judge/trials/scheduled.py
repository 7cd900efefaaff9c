"""Trials for the top of the day's shortlist, which share one budget."""

from skilldesk.backends.choice import has_model
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.paid_model import PaidModel
from skilldesk.judge.llm.stopping import is_open
from skilldesk.judge.trials.plan import plan_trial
from skilldesk.judge.trials.run import TrialBudget, run_trial
from skilldesk.progress import Progress
from skilldesk.queue.details import details_of
from skilldesk.queue.trial_results import result_of
from skilldesk.shortlist.today import shortlist
from skilldesk.store.desk import Desk
from skilldesk.text.display import one_line


def try_the_top(desk: Desk, progress: Progress) -> list[str]:
    """A sentence for each. What this model has tried is not tried again."""
    settings, said = desk.settings.trial, list[str]()
    if not settings.top or not has_model(desk.settings.judge):
        return said
    purse = TrialBudget(model := PaidModel(desk), settings.budget_usd)
    for candidate, _ in shortlist(desk)[: settings.top]:
        with desk.db.read() as session:
            if not is_open(session, candidate.id):
                continue
        known, label = details_of(desk.db, candidate.id), f"Trial of {one_line(candidate.name, 60)}"
        if any(trial.model == model.name for trial in known.trials):
            continue
        try:
            plan = plan_trial(desk, known, against_admitted=bool(known.admitted))
            if purse.stopped_by or purse.spent + plan.cost.likely_usd > settings.budget_usd:
                return [*said, f"{label}: not run. {purse.stopped_by or 'Too little of trial.budget_usd is left.'}"]
            said.append(f"{label}: {result_of(run_trial(plan, progress, purse)).in_words}")
        except SkilldeskError as error:
            return [*said, f"{label}: {error}"]
    return said
