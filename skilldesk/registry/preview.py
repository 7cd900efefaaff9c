"""What an admission or an edit would do to routing, before it is made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from pydantic import BaseModel, ConfigDict, Field

from skilldesk.profile.wants import open_wants
from skilldesk.registry.cases import stored_cases
from skilldesk.registry.dependencies import listing_size
from skilldesk.registry.plan import Plan, index_entry
from skilldesk.registry.publish import live_router
from skilldesk.router.entry import Outcome, Result
from skilldesk.router.evaluate import Case, is_own_example, verdict
from skilldesk.router.index.build import prepare
from skilldesk.router.index.reader import IndexedEntry
from skilldesk.router.route import Router
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import main_of
from skilldesk.skills.prompt_cost import LISTING_BUDGET, listing_cost
from skilldesk.store.desk import Desk
from skilldesk.text.display import one_line


class ChangedCase(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)
    task: str
    picked_before: list[str] = Field(serialization_alias="from")


@dataclass(frozen=True)
class Lookalike:
    name: str
    description: str
    likeness: float


@dataclass(frozen=True)
class ListingCost:
    characters: int
    total: int
    budget: int = LISTING_BUDGET


@dataclass(frozen=True)
class Preview:
    name: str
    clash: str | None
    lookalikes: list[Lookalike]
    wants_met: list[str]
    listing: ListingCost
    # The test requests whose result changes. It would run for these, which are as right or wrong as before.
    won: list[ChangedCase] = field(default_factory=list)
    fixed: list[ChangedCase] = field(default_factory=list)
    # These were right and go wrong, because it would run for them or for another cause.
    stolen: list[ChangedCase] = field(default_factory=list)
    lost: list[ChangedCase] = field(default_factory=list)


def preview(desk: Desk, plan: Plan) -> Preview:
    before = _local_router(desk)
    entry = index_entry(plan.entry)
    document = frontmatter.parse(main_of(plan.served, plan.entry.kind).data)
    newcomer = prepare(entry, document, before.embed, before.gloss).contender
    leaving = {old.name for old in (plan.previous, plan.namesake) if old}
    others = replace(before, withdrawn={*before.withdrawn, *leaving})
    after = replace(others, extra=newcomer)
    with desk.db.read() as session:
        others_cost = listing_size(session, without=leaving)
        wants = open_wants(session)
    is_listed = entry.kind == Kind.SKILL and not entry.user_only
    own_cost = listing_cost(entry.name, entry.description) if is_listed else 0
    found = Preview(
        entry.name,
        plan.namesake.name if plan.namesake else None,
        _lookalikes(others, newcomer),
        [want for want in wants if _runs(after.route(want), entry.name)],
        ListingCost(own_cost, own_cost + others_cost),
    )
    _add_changed_cases(found, stored_cases(desk.db).values(), before, after, leaving)
    return found


def broken_cases(desk: Desk, plan: Plan) -> list[str]:
    """Returns a sentence for each saved case that passes now and would not."""
    if not stored_cases(desk.db):
        return []
    found = preview(desk, plan)
    return [f"It breaks the test request “{one_line(case.task)}”." for case in found.stolen + found.lost]


def _local_router(desk: Desk) -> Router:
    """Returns the live router, set to ask no outside model and to embed each request once."""
    live = live_router(desk).current()
    embed = cache(live.embed) if live.embed else None
    return replace(live, options=replace(live.options, decider="local"), embed=embed)


def _runs(result: Result, name: str) -> bool:
    return result.outcome == Outcome.RUN and name in result.picks


def _add_changed_cases(found: Preview, cases: Iterable[Case], before: Router, after: Router, leaving: set[str]) -> None:
    for case in cases:
        renamed = replace(case, expect=[found.name if name in leaving else name for name in case.expect])
        if is_own_example(after, renamed):
            continue
        old = before.route(case.task)
        new = after.route(case.task)
        was_right = verdict(case, old) == "right"
        is_right = verdict(renamed, new) == "right"
        changed = ChangedCase(task=case.task, picked_before=old.picks)
        if is_right and not was_right:
            found.fixed.append(changed)
        elif was_right and not is_right:
            broken = found.stolen if _runs(new, found.name) else found.lost
            broken.append(changed)
        elif _runs(new, found.name) and leaving.isdisjoint(old.picks):
            found.won.append(changed)


def _lookalikes(router: Router, newcomer: IndexedEntry) -> list[Lookalike]:
    own = newcomer.description
    found = []
    for match in router.read(f"{newcomer.entry.name}: {own.text}").matches[:5]:
        name = match.entry.name
        other = router.index.contender(router.index.numbers[name]).description
        if own.is_confusable_with(other):
            found.append(Lookalike(name, other.text, round(own.likeness(other), 2)))
    return sorted(found, key=lambda row: -row.likeness)


def preview_lines(preview: Preview) -> Iterator[str]:
    if preview.clash:
        yield f"The name {preview.clash} is taken."
    if not preview.lookalikes:
        yield "Nothing else in the register looks like it."
    for lookalike in preview.lookalikes:
        yield f"Looks like {lookalike.name} ({lookalike.likeness:.2f})."
    effects = {"Wins": preview.won, "Fixes": preview.fixed, "Steals": preview.stolen, "Breaks": preview.lost}
    for verb, cases in effects.items():
        for case in cases:
            yield f"{verb} the test request “{one_line(case.task)}”."
    for want in preview.wants_met:
        yield f"Meets the want “{want}”."
    cost = preview.listing
    yield (
        f"Takes {cost.characters:,} characters of an agent's listing, "
        f"which comes to {cost.total:,} of about {cost.budget:,}."
    )
