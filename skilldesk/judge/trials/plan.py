"""What a trial would do and cost. Nothing here calls a model."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from sqlmodel import select

from skilldesk.backends.choice import has_model
from skilldesk.backends.model import Model
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import spent_today
from skilldesk.judge.llm.selection import select_files
from skilldesk.judge.trials import prompts
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.trial_results import LEAST_TASKS
from skilldesk.skills.evaluations import evaluated_requests
from skilldesk.skills.files import File, is_script, main_of
from skilldesk.skills.names import slugify
from skilldesk.skills.roles import is_evaluation, is_guidance
from skilldesk.store.content import files_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, RoutingCase
from skilldesk.store.vocabulary import TaskOrigin
from skilldesk.text.display import storable
from skilldesk.text.secrets import masked

_LONGEST_TASK_CHARACTERS = 8000
_SHORT_PROSE_BYTES = 1500
# The usual lengths of replies.
_ANSWER_TOKENS = 700
_GRADING_TOKENS = 200


class TrialTask(NamedTuple):
    text: str
    origin: TaskOrigin


@dataclass(frozen=True)
class TrialCost:
    model: str
    tasks: int
    likely_usd: float
    at_most_usd: float
    # Why it would not be run.
    cannot_tell: str
    cannot_afford: str

    def require_affordable(self) -> None:
        if self.cannot_afford:
            raise SkilldeskError(f"{self.in_words} Nothing was spent.")

    @property
    def in_words(self) -> str:
        estimate = f"{self.tasks} tasks on {self.model}: about ${self.likely_usd:.4f}"
        if self.cannot_afford:
            return f"{estimate}. {self.cannot_afford}"
        return self.cannot_tell or f"{estimate}, and at most ${self.at_most_usd:.2f} (trial.budget_usd)."


@dataclass(frozen=True)
class TrialPlan:
    desk: Desk
    model: Model
    candidate: Candidate
    # The digest of the baseline's version, or ''.
    against: str
    # Each side's quoted files.
    skill: str
    baseline: str
    # The model writes the rest.
    tasks: list[TrialTask]
    cost: TrialCost


def plan_trial(desk: Desk, details: CandidateDetails, *, against_admitted: bool = False, spent: float = 0) -> TrialPlan:
    """`spent` is what other trials have used of the same budget."""
    if not has_model(desk.settings.judge):
        raise SkilldeskError("A trial needs a model. Set ANTHROPIC_API_KEY, or judge.backend for another.")
    candidate = details.candidate
    settings = desk.settings.trial
    model = Model(desk.settings.judge)
    files = files_of(desk.db, candidate.digest)
    if not files:
        raise SkilldeskError(f"Candidate {candidate.id}'s files are no longer stored. Crawl its source again.")
    room = desk.settings.judge.read_bytes
    skill = select_files(files, candidate.kind, room).quoted
    against = baseline = ""
    if against_admitted:
        if not details.admitted:
            raise SkilldeskError(f"Candidate {candidate.id} is not an update, so there is no admitted version to try.")
        against = details.admitted.digest
        baseline = select_files(files_of(desk.db, against), candidate.kind, room).quoted
    tasks = with_tasks([], _team_cases(desk, candidate), TaskOrigin.TEAM) if settings.use_cases else []
    tasks = with_tasks(tasks, evaluated_requests(files, candidate.name), TaskOrigin.PUBLISHER)[: settings.tasks]
    cannot_tell = ""
    cannot_afford = ""
    likely = 0.0
    if _rests_on_scripts(files, candidate):
        cannot_tell = "Its worth is in its scripts, which a model with no tools cannot run."
    elif settings.tasks < LEAST_TASKS:
        cannot_tell = f"It takes at least {LEAST_TASKS} tasks to tell; raise trial.tasks."
    else:
        likely = settings.tasks * _likely_usd_a_task(model, skill, baseline)
        # The last call needs room for the most that it could cost.
        needed = likely + model.most_cost(prompts.answering("", max(skill, baseline, key=len)))
        cannot_afford = _shortfall(desk, needed, settings.budget_usd - spent)
    cost = TrialCost(model.name, settings.tasks, round(likely, 6), settings.budget_usd, cannot_tell, cannot_afford)
    return TrialPlan(desk, model, candidate, against, skill, baseline, tasks, cost)


def _shortfall(desk: Desk, usd: float, budget: float) -> str:
    """Says which cap would stop a trial that needs this much, or ''."""
    left = max(0, desk.settings.judge.daily_budget_usd - spent_today(desk))
    needed = f"To finish it needs ${ceil(100 * usd) / 100:.2f}"
    if usd > budget:
        return f"{needed}, and trial.budget_usd leaves ${budget:.2f}. Raise that, or lower trial.tasks."
    if usd > left:
        return f"{needed}, and ${left:.2f} is left of judge.daily_budget_usd today."
    return ""


def with_tasks(tasks: list[TrialTask], texts: list[str], origin: TaskOrigin) -> list[TrialTask]:
    """Adds the texts to the tasks. A repeated one is left out, since it would count one result twice."""
    distinct = {task.text.lower(): task for task in tasks}
    for text in texts:
        if len(text) <= _LONGEST_TASK_CHARACTERS and (cleaned := masked(storable(text)).strip()):
            distinct.setdefault(cleaned.lower(), TrialTask(cleaned, origin))
    return list(distinct.values())


def _team_cases(desk: Desk, candidate: Candidate) -> list[str]:
    with desk.db.read() as session:
        names = {candidate.name, slugify(candidate.name)}
        names.update(session.exec(select(Entry.name).where(Entry.skill_id == candidate.skill_id)))
        return [case.task for case in session.exec(select(RoutingCase)) if names.intersection(case.expect)]


def _rests_on_scripts(files: list[File], candidate: Candidate) -> bool:
    """Says whether the skill sends the agent to a script, and has little prose beside its code."""
    main = main_of(files, candidate.kind).text
    scripts = [file for file in files if is_script(file) and not is_evaluation(file)]
    names_a_script = any(file.path.rpartition("/")[2] in main for file in scripts)
    prose_bytes = sum(len(file.data) for file in files if is_guidance(file))
    return names_a_script and prose_bytes < max(_SHORT_PROSE_BYTES, 2 * sum(len(file.data) for file in scripts))


def _likely_usd_a_task(model: Model, skill: str, baseline: str) -> float:
    answer = "x" * 3 * _ANSWER_TOKENS
    answering = sum(model.likely_cost(prompts.answering("", side), _ANSWER_TOKENS) for side in (skill, baseline))
    # The answers are compared two or four times.
    return answering + 3 * model.likely_cost(prompts.grading("", answer, answer), _GRADING_TOKENS)
