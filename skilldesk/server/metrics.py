"""What an operator watches, for Prometheus."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func
from sqlmodel import col, select

from skilldesk.crawler.discovery.frontier import unread_count
from skilldesk.export.arrivals import revoked_in_folders
from skilldesk.export.versions import withdrawn_slugs
from skilldesk.fleet.laptops import list_laptops
from skilldesk.judge.llm.budget import spent_today
from skilldesk.queue.listing import waiting_count
from skilldesk.registry.approvals import waiting_proposals
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Run, now
from skilldesk.store.vocabulary import RunStatus


class _DeskCollector(Collector):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def collect(self) -> Iterator[GaugeMetricFamily]:
        desk = self._desk
        laptops = list_laptops(desk.db, desk.settings.fleet)
        with desk.db.read() as session:
            ended = select(func.max(Run.finished)).where(col(Run.status).in_((RunStatus.DONE, RunStatus.PARTIAL)))
            last_run = session.exec(ended).one()
            folders = revoked_in_folders(session, withdrawn_slugs(session))
            unread = unread_count(session)
            proposals = len(waiting_proposals(session))
        age = (now() - last_run).total_seconds() if last_run else float("inf")
        holding = {folder.machine for folder in folders if folder.held}
        sharing = [laptop for laptop in laptops if laptop.has_shared_token]
        yield _gauge("last_run_age_seconds", "Since a run last finished; infinite before the first.", age)
        yield _gauge("backlog_repositories", "Found by a search, and not yet read.", unread)
        yield _gauge("backlog_candidates", "Waiting in the queue.", waiting_count(desk.db))
        yield _gauge("backlog_approvals", "Waiting for a second approver.", proposals)
        yield _gauge("spend_today_usd", "What counts against the judge's daily cap.", spent_today(desk))
        yield _gauge("spend_cap_usd", "That cap.", desk.settings.judge.daily_budget_usd)
        yield _gauge("laptops", "Those that check in.", len(laptops))
        yield _gauge("laptops_holding_revoked", "Those that had something revoked at their last sync.", len(holding))
        yield _gauge("laptops_on_shared_token", "Those that have no token of their own.", len(sharing))


def _gauge(name: str, about: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"skilldesk_{name}", about, value)


def metrics_of(desk: Desk) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_DeskCollector(desk))
    return registry
