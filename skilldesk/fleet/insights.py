"""What the register is worth: what was used, what the router picked, and what it costs."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, tzinfo

from sqlalchemy import func
from sqlmodel import Session, select

from skilldesk.fleet import usage
from skilldesk.fleet.real_use import EntryUse, RetirementProposal, real_use
from skilldesk.protocol.check_in import monday_of, recent_weeks
from skilldesk.queue.freshness import StaleEntry
from skilldesk.queue.missed import WouldServe, would_serve
from skilldesk.queue.trial_results import TrialResult, trials_of
from skilldesk.registry.collections import collection_names
from skilldesk.registry.entries import last_names, list_entries, picks_by_machine, served_versions
from skilldesk.router.decider_cap import spent_by_week
from skilldesk.router.entry import Outcome
from skilldesk.router.picks import DAYS_KEPT
from skilldesk.skills.collections import within
from skilldesk.skills.prompt_cost import listed_tokens
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Pick, Spend, now
from skilldesk.store.team_tables import MachinePicks
from skilldesk.text.display import counted

# A description needs work if at least half of at least this many picks were unsure.
_LEAST_PICKS = 3
_SURE_CONFIDENCE = 0.75
_MOST_UNMET = 50


@dataclass(frozen=True)
class UnsureEntry:
    name: str
    picks: int
    unsure: int


@dataclass(frozen=True)
class UnmetRequest:
    request: str
    times: int


@dataclass(frozen=True)
class EntryPicks:
    name: str
    picks: int
    # One for each of `Insights.weeks`.
    by_week: list[int]


@dataclass(frozen=True)
class PromptCost:
    """The names and descriptions that an agent lists in every prompt. No name is the whole register."""

    collection: str
    entries: int
    tokens: int


@dataclass(frozen=True)
class Insights:
    # These six count only what the desk itself routed: laptops tell nothing but counts.
    requests: int
    descriptions_to_improve: list[UnsureEntry]
    asked: int
    unmet: int
    unmet_requests: list[UnmetRequest]
    would_serve: list[WouldServe]
    unused: list[str]
    # Their Mondays, oldest first.
    weeks: list[date]
    used: list[EntryUse]
    to_retire: list[RetirementProposal]
    picks: list[EntryPicks]
    prompt_tokens: list[PromptCost]
    judge_usd_by_week: list[float]
    # Here and on the laptops that check in; and the most that each machine's may spend in a day.
    decider_usd_by_week: list[float]
    decider_cap_usd: float
    # Newest first.
    trials: list[TrialResult]
    stale: list[StaleEntry]

    @property
    def requests_in_words(self) -> str:
        picked = self.requests - self.asked - self.unmet
        return (
            f"This desk routed {counted(self.requests, 'request')} in the last {DAYS_KEPT} days: "
            f"{picked:,} got a pick, "
            f"{self.asked:,} got a question and {self.unmet:,} got no entry."
        )

    @property
    def deciders_in_words(self) -> str:
        spent = self.decider_usd_by_week
        return (
            f"Deciders here and on laptops have spent ${spent[-1]:,.2f} this week, and ${sum(spent):,.2f} since "
            f"{self.weeks[0]}. Each machine's cap is ${self.decider_cap_usd:,.2f} a day."
        )


def insights(desk: Desk) -> Insights:
    usage.collect(desk)
    entries = list_entries(desk.db)
    zone = desk.settings.daily.timezone
    weeks = recent_weeks(now().astimezone(zone).date())
    with desk.db.read() as session:
        history = served_versions(session)
        names = last_names(history)
        weekly = _weekly_picks(session, names, zone)
        served = [entry.name for entry in entries]
        # An entry that has left the register keeps its history.
        by_week = {name: [weekly[name, week] for week in weeks] for name in (*served, *names.values())}
        picks = [EntryPicks(name, sum(counts), counts) for name, counts in by_week.items() if any(counts)]
        use = real_use(session, weeks, history)
        sureness = _sureness(session, names)
        unmet = Counter(session.exec(select(Pick.request).where(Pick.outcome == Outcome.NONE)))
        spent = _weekly_spend(session)
        deciders = [spent_by_week(desk.home), *session.exec(select(MachinePicks.decider_usd))]
        members = {"": entries} | {name: within(entries, [name]) for name in collection_names(session)}
        return Insights(
            requests=session.exec(select(func.count()).where(Pick.position == 0)).one(),
            descriptions_to_improve=[
                UnsureEntry(name, sureness[name].total(), sureness[name][False])
                for name in served
                if _is_often_unsure(sureness[name])
            ],
            asked=session.exec(select(func.count()).where(Pick.position == 0, Pick.outcome == Outcome.ASK)).one(),
            unmet=unmet.total(),
            # One more, since those whose text was not logged count as one, which is not listed.
            unmet_requests=[UnmetRequest(text, times) for text, times in unmet.most_common(_MOST_UNMET + 1) if text],
            would_serve=would_serve(session),
            unused=[name for name in served if not any(by_week[name])],
            weeks=weeks,
            used=use.used,
            to_retire=use.to_retire,
            picks=sorted(picks, key=lambda row: -row.picks),
            prompt_tokens=[PromptCost(name, len(own), sum(map(listed_tokens, own))) for name, own in members.items()],
            judge_usd_by_week=[round(spent[week], 4) for week in weeks],
            decider_usd_by_week=[round(sum(own.get(week, 0) for own in deciders), 4) for week in weeks],
            decider_cap_usd=desk.settings.router.decider_budget_usd,
            trials=trials_of(session),
            stale=[StaleEntry(entry.name, entry.stale) for entry in entries if entry.stale],
        )


def _sureness(session: Session, names: Mapping[str, str]) -> dict[str, Counter[bool]]:
    """Count each entry's sure and unsure picks."""
    sureness: dict[str, Counter[bool]] = defaultdict(Counter)
    for name, outcome, confidence in session.exec(select(Pick.name, Pick.outcome, Pick.confidence)):
        is_sure = outcome == Outcome.RUN and confidence >= _SURE_CONFIDENCE
        sureness[names.get(name, name)][is_sure] += 1
    return sureness


def _is_often_unsure(sureness: Counter[bool]) -> bool:
    return sureness.total() >= _LEAST_PICKS and sureness[False] >= sureness[True]


def _weekly_picks(session: Session, renamed: Mapping[str, str], zone: tzinfo) -> Counter[tuple[str, date]]:
    """Count the picks by entry and week, under the name that each entry has now."""
    weekly = Counter[tuple[str, date]]()
    for name, at in session.exec(select(Pick.name, Pick.at).where(Pick.outcome == Outcome.RUN)):
        weekly[renamed.get(name, name), monday_of(at.astimezone(zone).date())] += 1
    for weeks in picks_by_machine(session).values():
        for week, counts in weeks.items():
            for name, times in counts.items():
                weekly[renamed.get(name, name), week] += times
    return weekly


def _weekly_spend(session: Session) -> defaultdict[date, float]:
    """Money that is only set aside is not counted."""
    spent = defaultdict[date, float](float)
    settled = select(Spend.day, func.sum(Spend.usd)).where(Spend.holder == "").group_by(Spend.day)
    for day, usd in session.exec(settled):
        spent[monday_of(date.fromisoformat(day))] += usd
    return spent
