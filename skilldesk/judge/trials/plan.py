"""What a trial would do and cost. Nothing here calls a model."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import select

from skilldesk.backends.choice import has_model
from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.paid_model import PaidModel
from skilldesk.judge.llm.selection import is_evaluation, select_files
from skilldesk.judge.rules.files import is_prose, is_script
from skilldesk.judge.trials import prompts
from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.trial_results import LEAST_TASKS
from skilldesk.skills.evaluations import evaluated_requests
from skilldesk.skills.files import File, main_of
from skilldesk.skills.names import slugify
from skilldesk.store.content import files_of
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, RoutingCase
from skilldesk.store.vocabulary import TaskOrigin
from skilldesk.text.display import storable
from skilldesk.text.secrets import masked

_LONGEST_TASK, _SHORT_PROSE = 8000, 1500
_ANSWER_TOKENS, _GRADING_TOKENS = 700, 200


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

    @property
    def in_words(self) -> str:
        return self.cannot_tell or (
            f"{self.tasks} tasks on {self.model}: about ${self.likely_usd:.4f}, and at most ${self.at_most_usd:.2f} "
            "(trial.budget_usd), within the daily cap."
        )


@dataclass(frozen=True)
class TrialPlan:
    model: PaidModel
    candidate: Candidate
    # The digest of the baseline's version, or ''.
    against: str
    # Each side's quoted files.
    skill: str
    baseline: str
    # The model writes the rest.
    tasks: list[TrialTask]
    cost: TrialCost


def plan_trial(desk: Desk, known: CandidateDetails, *, against_admitted: bool = False) -> TrialPlan:
    if not has_model(desk.settings.judge):
        raise SkilldeskError("A trial needs a model. Set ANTHROPIC_API_KEY, or judge.backend for another.")
    candidate, settings, model = known.candidate, desk.settings.trial, PaidModel(desk)
    if not (files := files_of(desk.db, candidate.digest)):
        raise SkilldeskError(f"Candidate {candidate.id}'s files are no longer stored. Crawl its source again.")
    if against_admitted and not known.admitted:
        raise SkilldeskError(f"Candidate {candidate.id} is not an update, so there is no admitted version to try.")
    against = known.admitted.digest if known.admitted and against_admitted else ""
    skill, baseline = (
        select_files(own, candidate.kind, desk.settings.judge.read_bytes).quoted if own else ""
        for own in (files, files_of(desk.db, against))
    )
    tasks = as_tasks(_team_cases(desk, candidate) if settings.use_cases else [], TaskOrigin.TEAM, [])
    tasks = as_tasks(evaluated_requests(files, candidate.name), TaskOrigin.PUBLISHER, tasks)[: settings.tasks]
    cannot_tell = ""
    if _rests_on_scripts(files, candidate):
        cannot_tell = "Its worth is in its scripts, which a model with no tools cannot run."
    elif settings.tasks < LEAST_TASKS:
        cannot_tell = f"It takes at least {LEAST_TASKS} tasks to tell; raise trial.tasks."
    likely = 0 if cannot_tell else min(settings.tasks * _likely_usd(model, skill, baseline), settings.budget_usd)
    cost = TrialCost(model.name, settings.tasks, round(likely, 6), settings.budget_usd, cannot_tell)
    return TrialPlan(model, candidate, against, skill, baseline, tasks, cost)


def as_tasks(texts: list[str], origin: TaskOrigin, before: list[TrialTask]) -> list[TrialTask]:
    """A repeated task would count one result twice."""
    tasks = {task.text.lower(): task for task in before}
    for text in (masked(storable(text)).strip() for text in texts if len(text) <= _LONGEST_TASK):
        tasks.setdefault(text.lower(), TrialTask(text, origin))
    return [task for task in tasks.values() if task.text]


def _team_cases(desk: Desk, candidate: Candidate) -> list[str]:
    with desk.db.read() as session:
        names = {candidate.name, slugify(candidate.name)}
        names.update(session.exec(select(Entry.name).where(Entry.skill_id == candidate.skill_id)))
        return [case.task for case in session.exec(select(RoutingCase)) if names.intersection(case.expect)]


def _rests_on_scripts(files: list[File], candidate: Candidate) -> bool:
    """It sends the agent to a script, and has little prose beside its code."""
    main, own = main_of(files, candidate.kind).text, [file for file in files if not is_evaluation(file)]
    scripts = [file for file in own if is_script(file)]
    prose = sum(len(file.data) for file in own if is_prose(file) and "licen" not in file.path.lower())
    is_sent = any(file.path.rpartition("/")[2] in main for file in scripts)
    return is_sent and prose < max(_SHORT_PROSE, 2 * sum(len(file.data) for file in scripts))


def _likely_usd(model: PaidModel, skill: str, baseline: str) -> float:
    """For one task, which is compared two or four times."""
    answer = "x" * 3 * _ANSWER_TOKENS
    answers = (model.backend.body(prompts.answering("", side)) for side in (skill, baseline))
    comparing = model.prices.likely(model.backend.body(prompts.grading("", answer, answer)), _GRADING_TOKENS)
    return sum(model.prices.likely(body, _ANSWER_TOKENS) for body in answers) + 3 * comparing
