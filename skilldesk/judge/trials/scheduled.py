"""Trials for the top of the day's shortlist, which share one budget."""

from skilldesk.backends.choice import has_model, model_label
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.still_open import is_open
from skilldesk.judge.trials.plan import plan_trial
from skilldesk.judge.trials.run import TrialBudget, run_trial
from skilldesk.progress import Progress
from skilldesk.queue.details import details_of
from skilldesk.queue.trial_results import result_of
from skilldesk.shortlist.today import shortlist
from skilldesk.store.desk import Desk
from skilldesk.text.display import one_line


def try_the_top(desk: Desk, progress: Progress) -> list[str]:
    """Returns a sentence for each trial. What this model has tried is not tried again."""
    settings = desk.settings.trial
    if not settings.top or not has_model(desk.settings.judge):
        return []
    budget = TrialBudget(settings.budget_usd)
    sentences = []
    for candidate, _ in shortlist(desk)[: settings.top]:
        with desk.db.read() as session:
            if not is_open(session, candidate.id):
                continue
        details = details_of(desk.db, candidate.id)
        if any(trial.model == model_label(desk.settings.judge) for trial in details.trials):
            continue
        label = f"Trial of {one_line(candidate.name, 60)}"
        try:
            plan = plan_trial(desk, details, against_admitted=bool(details.admitted), spent=budget.spent)
            if budget.stopped_by:
                raise SkilldeskError(f"not run. {budget.stopped_by}")
            sentences.append(f"{label}: {result_of(run_trial(plan, progress, budget)).in_words}")
        except SkilldeskError as error:
            sentences.append(f"{label}: {error}")
            break
    return sentences
