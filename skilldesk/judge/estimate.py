"""What judging would send and cost. Nothing is sent or stored."""

from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import spent_today
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.llm.request import JudgeRequest
from skilldesk.judge.run import awaiting
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.details import get_candidate
from skilldesk.store import content
from skilldesk.store.desk import Desk


@dataclass(frozen=True)
class Estimate:
    model: str
    skills: int
    likely_usd: float
    at_most_usd: float
    left_today_usd: float
    fit_today: int


def request_of(judge: ModelJudge, number: int) -> JudgeRequest:
    with judge.desk.db.read() as session:
        candidate = get_candidate(session, number)
        files = content.load_revision(session, candidate.digest)
    return judge.request(files, candidate.kind, candidate.last_change)


def estimate(desk: Desk, progress: Progress = quietly) -> Estimate:
    judge = ModelJudge(desk)
    ids, likely, most, today = awaiting(judge), 0.0, 0.0, 0
    room = max(0, judge.settings.daily_budget_usd - spent_today(desk))
    for done, number in enumerate(ids):
        progress(Count("Pricing", done, len(ids)))
        try:
            request = request_of(judge, number)
        except SkilldeskError:
            continue
        today += likely + judge.model.most_cost(request.prompt) <= room
        likely, most = (
            likely + judge.model.prices.likely(judge.model.backend.body(request.prompt)),
            most + judge.model.most_cost(request.prompt),
        )
    return Estimate(judge.model.name, len(ids), round(likely, 4), round(most, 4), round(room, 4), today)
