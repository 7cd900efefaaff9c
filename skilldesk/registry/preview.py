"""What an admission or an edit would do to routing, before it is made."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from sqlmodel import select

from skilldesk.queue.wants import list_wants
from skilldesk.registry.cases import stored_cases
from skilldesk.registry.plan import Plan, index_entry
from skilldesk.registry.publish import live_router
from skilldesk.router.build import text_of, vector_of
from skilldesk.router.evaluate import verdict
from skilldesk.router.rank import Unindexed
from skilldesk.router.route import Router
from skilldesk.skills import frontmatter
from skilldesk.skills.files import main_of
from skilldesk.skills.text import one_line
from skilldesk.skills.words import overlap, stems
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Entry

# Claude Code's figures: what it keeps of one description, and its listing's budget where it knows no better.
_LISTED_CHARACTERS, LISTING_BUDGET = 1536, 8000
_ALIKE_IN_MEANING, _ALIKE_IN_WORDS = 0.6, 0.2


def preview(desk: Desk, plan: Plan) -> dict[str, Any]:
    current = live_router(desk).current()
    before = replace(
        current, options=replace(current.options, decider="local"), embed=current.embed and cache(current.embed)
    )
    entry, body = index_entry(plan.entry), frontmatter.parse(main_of(plan.served, plan.entry.kind).data).body
    extra = Unindexed(entry, text_of(entry, body), vector_of(entry, body, before.embed) if before.embed else None)
    leaving = {old.name for old in (plan.previous, plan.clash) if old}
    others = replace(before, withdrawn={*before.withdrawn, *leaving})
    after = replace(others, extra=extra)
    effects: dict[str, list[Any]] = {"won": [], "fixed": [], "stolen": [], "lost": []}
    for case in stored_cases(desk).values():
        old, new = before.route(case.task), after.route(case.task)
        renamed = replace(case, expect=[entry.name if name in leaving else name for name in case.expect])
        was_right, is_right = verdict(case, old) == "right", verdict(renamed, new) == "right"
        takes = new.outcome == "run" and entry.name in new.picks
        if was_right != is_right:
            effects["fixed" if is_right else "stolen" if takes else "lost"].append(
                {"task": case.task, "from": old.picks}
            )
        elif takes and not leaving & set(old.picks):
            effects["won"].append({"task": case.task, "from": old.picks})
    wanted = ((want.text, after.route(want.text)) for want in list_wants(desk) if not want.met_by)
    with desk.db.read() as session:
        listed = session.exec(select(Entry.name, Entry.description).where(Entry.kind == "skill")).all()
    own = _listing_cost(entry.name, entry.description)
    return effects | {
        "name": entry.name,
        "clash": plan.clash and plan.clash.name,
        "lookalikes": _lookalikes(others, extra),
        "wants_met": [text for text, result in wanted if result.outcome == "run" and entry.name in result.picks],
        "listing": {
            "characters": own,
            "total": own + sum(_listing_cost(*row) for row in listed if row[0] not in leaving),
            "budget": LISTING_BUDGET,
        },
    }


def preview_lines(preview: dict[str, Any]) -> Iterator[str]:
    if preview["clash"]:
        yield f"The name {preview['clash']} is taken."
    if not preview["lookalikes"]:
        yield "Nothing else in the register looks like it."
    yield from (f"Looks like {row['name']} ({row['likeness']:.2f})." for row in preview["lookalikes"])
    for effect, verb in (("won", "Wins"), ("fixed", "Fixes"), ("stolen", "Steals"), ("lost", "Breaks")):
        yield from (f"{verb} the test request “{one_line(row['task'])}”." for row in preview[effect])
    yield from (f"Meets the want “{text}”." for text in preview["wants_met"])
    yield "Takes {characters:,} characters of an agent's listing, which comes to {total:,} of about {budget:,}.".format(
        **preview["listing"]
    )


def _listing_cost(name: str, description: str) -> int:
    return len(name) + min(len(description), _LISTED_CHARACTERS)


def _lookalikes(router: Router, extra: Unindexed) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for match in router.read(f"{extra.entry.name}: {extra.entry.description}").matches[:5]:
        likeness = overlap(frozenset(stems(extra.entry.description)), frozenset(stems(match.entry.description)))
        is_alike = likeness >= _ALIKE_IN_WORDS
        if extra.vector is not None:
            other = router.index.vectors[router.index.numbers[match.entry.name]]
            likeness = float(extra.vector @ other)
            is_alike = is_alike or likeness >= _ALIKE_IN_MEANING
        if is_alike:
            found.append(
                {"name": match.entry.name, "description": match.entry.description, "likeness": round(likeness, 2)}
            )
    return sorted(found, key=lambda row: -row["likeness"])
