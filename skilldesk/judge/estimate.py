"""What judging would send and cost. Nothing is sent or stored."""

from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.judge.budget import spent_today
from skilldesk.judge.model_judge import ModelJudge
from skilldesk.judge.request import JudgeRequest
from skilldesk.judge.run import awaiting
from skilldesk.progress import Progress, quietly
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


def request_of(claude: ModelJudge, number: int) -> JudgeRequest:
    with claude.desk.db.read() as session:
        candidate = get_candidate(session, number)
        files = content.load_revision(session, candidate.digest)
    return claude.request(files, candidate.kind, candidate.last_change)


def estimate(desk: Desk, progress: Progress = quietly) -> Estimate:
    claude = ModelJudge(desk)
    ids, likely, most, today = awaiting(claude), 0.0, 0.0, 0
    room = max(0, claude.settings.daily_budget_usd - spent_today(desk))
    for done, number in enumerate(ids):
        progress(f"Pricing: {done:,} of {len(ids):,}")
        try:
            request = request_of(claude, number)
        except SkilldeskError:
            continue
        today += likely + claude.most_cost(request) <= room
        likely, most = (
            likely + claude.prices.likely(claude.backend.body(request.prompt)),
            most + claude.most_cost(request),
        )
    return Estimate(claude.settings.model, len(ids), round(likely, 4), round(most, 4), round(room, 4), today)
