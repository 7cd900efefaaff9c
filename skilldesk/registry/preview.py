"""What an admission or an edit would do to routing, before it is made."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cache

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import select

from skilldesk.profile.wants import list_wants
from skilldesk.registry.cases import stored_cases
from skilldesk.registry.plan import Plan, index_entry
from skilldesk.registry.publish import live_router
from skilldesk.router.collisions import ALIKE_IN_MEANING, ALIKE_IN_WORDS
from skilldesk.router.entry import Outcome
from skilldesk.router.evaluate import is_own_example, verdict
from skilldesk.router.index.build import prepare
from skilldesk.router.index.reader import Contender
from skilldesk.router.route import Router
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import main_of
from skilldesk.skills.prompt_cost import LISTING_BUDGET, listing_cost
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Entry
from skilldesk.text.display import one_line
from skilldesk.text.words import overlap, stems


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
    won: list[ChangedCase]
    fixed: list[ChangedCase]
    stolen: list[ChangedCase]
    lost: list[ChangedCase]


def preview(desk: Desk, plan: Plan) -> Preview:
    current = live_router(desk).current()
    before = replace(
        current, options=replace(current.options, decider="local"), embed=current.embed and cache(current.embed)
    )
    entry, body = index_entry(plan.entry), frontmatter.parse(main_of(plan.served, plan.entry.kind).data).body
    extra = prepare(entry, body, before.embed, before.gloss).contender
    leaving = {old.name for old in (plan.previous, plan.clash) if old}
    others = replace(before, withdrawn={*before.withdrawn, *leaving})
    after = replace(others, extra=extra)
    effects: dict[str, list[ChangedCase]] = {"won": [], "fixed": [], "stolen": [], "lost": []}
    for case in stored_cases(desk.db).values():
        old, new = before.route(case.task), after.route(case.task)
        renamed = replace(case, expect=[entry.name if name in leaving else name for name in case.expect])
        if is_own_example(after, renamed):
            continue
        was_right, is_right = verdict(case, old) == "right", verdict(renamed, new) == "right"
        takes = new.outcome == Outcome.RUN and entry.name in new.picks
        if was_right != is_right:
            effects["fixed" if is_right else "stolen" if takes else "lost"].append(
                ChangedCase(task=case.task, picked_before=old.picks)
            )
        elif takes and not leaving & set(old.picks):
            effects["won"].append(ChangedCase(task=case.task, picked_before=old.picks))
    wanted = ((want.text, after.route(want.text)) for want in list_wants(desk.db) if not want.met_by)
    with desk.db.read() as session:
        listed = session.exec(select(Entry.name, Entry.description).where(Entry.kind == Kind.SKILL)).all()
    own = listing_cost(entry.name, entry.description)
    return Preview(
        entry.name,
        plan.clash.name if plan.clash else None,
        _lookalikes(others, extra),
        [text for text, result in wanted if result.outcome == Outcome.RUN and entry.name in result.picks],
        ListingCost(own, own + sum(listing_cost(*row) for row in listed if row[0] not in leaving)),
        **effects,
    )


def preview_lines(preview: Preview) -> Iterator[str]:
    if preview.clash:
        yield f"The name {preview.clash} is taken."
    if not preview.lookalikes:
        yield "Nothing else in the register looks like it."
    yield from (f"Looks like {row.name} ({row.likeness:.2f})." for row in preview.lookalikes)
    effects = {"Wins": preview.won, "Fixes": preview.fixed, "Steals": preview.stolen, "Breaks": preview.lost}
    yield from (f"{verb} the test request “{one_line(row.task)}”." for verb, rows in effects.items() for row in rows)
    yield from (f"Meets the want “{text}”." for text in preview.wants_met)
    own, total, budget = astuple(preview.listing)
    yield f"Takes {own:,} characters of an agent's listing, which comes to {total:,} of about {budget:,}."


def _lookalikes(router: Router, extra: Contender) -> list[Lookalike]:
    found = []
    for match in router.read(f"{extra.entry.name}: {extra.entry.description}").matches[:5]:
        likeness = overlap(frozenset(stems(extra.entry.description)), frozenset(stems(match.entry.description)))
        is_alike = likeness >= ALIKE_IN_WORDS
        if extra.vector is not None:
            other = router.index.vectors[router.index.numbers[match.entry.name]]
            likeness = float(extra.vector @ other)
            is_alike = is_alike or likeness >= ALIKE_IN_MEANING
        if is_alike:
            found.append(Lookalike(match.entry.name, match.entry.description, round(likeness, 2)))
    return sorted(found, key=lambda row: -row.likeness)
