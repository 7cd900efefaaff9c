"""What judging would send and cost. Nothing is sent or stored."""

from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.judge.llm.budget import spent_today
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.run import awaiting
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.details import get_candidate
from skilldesk.store.desk import Desk
from skilldesk.text.display import Json

_USUAL_OUTPUT_TOKENS = 1200


@dataclass(frozen=True)
class Estimate:
    model: str
    skills: int
    likely_usd: float
    at_most_usd: float
    left_today_usd: float
    fit_today: int

    @property
    def in_words(self) -> str:
        return (
            f"{self.skills:,} to judge with {self.model}: about ${self.likely_usd:.4f}, "
            f"at most ${self.at_most_usd:.4f}. About {self.fit_today:,} fit the ${self.left_today_usd:.2f} left today."
        )


def request_body(desk: Desk, number: int) -> Json:
    """Returns exactly what would be sent about a candidate."""
    judge = ModelJudge(desk)
    if request := judge.request_about(number):
        return judge.model.backend.body(request.prompt)
    with desk.db.read() as session:
        # It says why, if there is no such candidate at all.
        get_candidate(session, number)
    raise SkilldeskError("This revision's files are no longer stored: it was superseded or purged.")


def estimate(desk: Desk, progress: Progress = quietly) -> Estimate:
    judge = ModelJudge(desk)
    ids = awaiting(judge)
    left = max(0, desk.settings.judge.daily_budget_usd - spent_today(desk))
    likely = most = 0.0
    fit_today = 0
    for done, number in enumerate(ids):
        progress(Count("Pricing", done, len(ids)))
        if request := judge.request_about(number):
            reserved = judge.model.most_cost(request.prompt)
            if likely + reserved <= left:
                fit_today += 1
            likely += judge.model.likely_cost(request.prompt, _USUAL_OUTPUT_TOKENS)
            most += reserved
    return Estimate(judge.model.name, len(ids), round(likely, 4), round(most, 4), round(left, 4), fit_today)
