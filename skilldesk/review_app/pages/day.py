"""What Review shows in place of a candidate: the wait for a first run, and the summary that ends the day."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time

import streamlit as st
from sqlmodel import col, select

from skilldesk.backends.choice import has_model
from skilldesk.daily.report import report_of
from skilldesk.daily.run import next_run, recent_runs
from skilldesk.daily.summary import summary
from skilldesk.queue.listing import waiting_count
from skilldesk.registry.entries import DONE
from skilldesk.registry.plan import index_entry
from skilldesk.review_app.address import Link, on_this_list, parameter, to
from skilldesk.review_app.pages import log
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.following import follow
from skilldesk.shortlist.today import decided_today, shortlist, today
from skilldesk.skills.prompt_cost import listed_tokens
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, EntryVersion
from skilldesk.store.vocabulary import Action, RunStatus
from skilldesk.text.display import counted, first_few

_MOST_NAMED = 20


def page(viewer: Viewer, left: int) -> None:
    """`left` is how many candidates are still on today's list."""
    desk = viewer.desk
    decided = _todays_decisions(desk)
    if not (left or decided or decided_today(desk, parameter("group"))):
        _wait_for_a_run(viewer)
        return
    waiting = waiting_count(desk.db)
    due = viewer.time(next_run(desk, search=viewer.clock.search))
    title = f"Today so far, with {left} left" if left else "That is today's list done"
    draw("empty", title, f"{counted(waiting, 'candidate')} still waiting in all. The next run is at {due}.")
    with side_by_side():
        if not left:
            st.button("Show me more", on_click=_add_more, args=(viewer,), disabled=viewer.cannot_decide or not waiting)
        draw("moves", [Link("Back to the list", to("Review"), "J")] if left else [])
    undone = {decision.undoes for decision in decided}
    standing = [decision for decision in decided if not decision.undoes and decision.sequence not in undone]
    verbs = [DONE.get(decision.action, decision.action.replace("-", " ")).lower() for decision in standing]
    draw("totals", Counter(verbs).most_common())
    draw("bullets", "What it changed", list(register_changes(decided)) or ["Nothing in the register."])
    if standing:
        log.draw_decisions(viewer, standing[::-1])


def _todays_decisions(desk: Desk) -> Sequence[Decision]:
    midnight = datetime.combine(today(desk.settings.daily), time(), desk.settings.daily.timezone)
    with desk.db.read() as session:
        todays = select(Decision).where(Decision.at >= midnight, Decision.action != Action.APPROVAL_RULE)
        return session.exec(todays.order_by(col(Decision.sequence))).all()


def register_changes(decided: Sequence[Decision]) -> Iterator[str]:
    """Compares the register after these decisions with the one before them, so what was undone is left out."""
    first: dict[str, EntryVersion | None] = {}
    last = {}
    for decision in decided:
        for name, (old, new) in decision.entries.items():
            first.setdefault(name, old)
            last[name] = new
    # By skill, so that a renamed entry counts as changed.
    before = {entry.skill_id: entry for entry in first.values() if entry}
    after = {entry.skill_id: entry for entry in last.values() if entry}
    groups = {
        "Now routed": [entry.name for skill, entry in after.items() if skill not in before],
        "Changed": [entry.name for skill, entry in after.items() if before.get(skill, entry) != entry],
        "No longer routed": [entry.name for skill, entry in before.items() if skill not in after],
    }
    for label, names in groups.items():
        if names:
            yield f"{label}: {first_few(sorted(names), _MOST_NAMED)}."
    if growth := _tokens(after.values()) - _tokens(before.values()):
        direction = "more" if growth > 0 else "fewer"
        yield f"An agent that holds every skill reads about {abs(growth):,} {direction} tokens in each prompt."
    if before != after:
        yield "Laptops follow at their next sync."


def _tokens(entries: Iterable[EntryVersion]) -> int:
    return sum(listed_tokens(index_entry(entry.as_entry())) for entry in entries)


def _add_more(viewer: Viewer) -> None:
    viewer.change(lambda: shortlist(viewer.desk, parameter("group"), more=True), "The list is filled up again.")
    if shortlist(viewer.desk, parameter("group")):
        st.query_params.from_dict(on_this_list())
    else:
        say(
            "Nothing was added: what still waits is a copy of something decided, or held back. See it in Queue.", "info"
        )


def _wait_for_a_run(viewer: Viewer) -> None:
    def is_listed() -> bool:
        return bool(shortlist(viewer.desk, parameter("group")))

    follow(viewer, lambda: (is_listed(), [(run.status, run.progress) for run in recent_runs(viewer.db, 1)]))
    # It may have filled since the page looked, which following would not notice.
    if is_listed():
        st.rerun()
    run = next(iter(recent_runs(viewer.db, 1)), None)
    if not run or run.status == RunStatus.RUNNING:
        doing = run.progress if run else "Starting"
        draw("empty", "Looking for skills", f"{doing}. The first candidates appear here as soon as they are scored.")
    else:
        advice = "Add a repository or a folder on the Sources page, or see how it works with “skilldesk up --demo”."
        draw("empty", "Nothing to review yet", advice)
        draw("bullets", "The last run", summary(run.status, report_of(run)) if run.report else ["It was interrupted."])
        draw("links", [Link("Add a source", to("Sources")), Link("See the run", to("Runs"))])
    if not has_model(viewer.desk.settings.judge):
        draw("soft", "No ANTHROPIC_API_KEY is set, so skills are checked by rules, and no model reads them.")
