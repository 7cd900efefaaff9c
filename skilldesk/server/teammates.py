"""The only routes that store anything: check-ins, departures and suggestions. None can make a decision."""

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request

from skilldesk.crawler.suggestions import suggest
from skilldesk.errors import DatabaseFailed, OverLimit, SkilldeskError
from skilldesk.fleet.check_ins import Sender, take_check_in, take_departure
from skilldesk.laptop.sync.check_in import machine_ids
from skilldesk.protocol.check_in import CheckIn, Departure
from skilldesk.protocol.suggestion import Proposal, SuggestionRow
from skilldesk.queue.suggested import list_suggestions
from skilldesk.server.prompt_priority import PromptPriority
from skilldesk.store.desk import Desk


def teammates_routes(desk: Desk, priority: PromptPriority) -> APIRouter:
    routes = APIRouter()
    # Writers take turns in any case, and those that wait must not hold the threads that route.
    one_at_a_time = CapacityLimiter(1)

    def take(report: CheckIn, sender: Sender) -> bool:
        priority.wait_for_prompts()
        # The desk reads its own log and its own spending.
        if (report.picks or report.decider_usd) and report.machine in machine_ids(desk.home):
            report.picks = {}
            report.decider_usd = {}
        return take_check_in(desk.db, report, desk.settings.fleet.most_laptops, sender)

    @routes.post("/check-in")
    async def check_in(report: CheckIn, request: Request) -> dict[str, bool]:
        """`taken` is false for one that is no newer than the last."""
        return {"taken": await to_thread.run_sync(take, report, request.state.visitor, limiter=one_at_a_time)}

    @routes.post("/departure", status_code=204)
    async def departure(report: Departure, request: Request) -> None:
        """The one request that a token which has ended can still make."""
        await to_thread.run_sync(take_departure, desk.db, report, request.state.visitor, limiter=one_at_a_time)

    @routes.post("/suggestions", status_code=202)
    def add_suggestion(proposal: Proposal, request: Request) -> SuggestionRow:
        """It is crawled within seconds, and waits at the front of the queue. A person's own token sets `by`."""
        address = request.state.visitor.address
        proposal.by = address or proposal.by
        try:
            number = suggest(desk.db, desk.settings, proposal, is_verified=bool(address))
        except (DatabaseFailed, OverLimit):
            raise
        except SkilldeskError as error:
            raise HTTPException(422, str(error)) from None
        return next(row for row in list_suggestions(desk.db, proposal.by) if row.id == number)

    @routes.get("/suggestions")
    def suggestions(request: Request, by: str = "") -> list[SuggestionRow]:
        """The newest hundred, and what became of each."""
        return list_suggestions(desk.db, request.state.visitor.address or by)

    return routes
