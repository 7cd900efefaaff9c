"""What Review shows in place of a candidate: the wait for a first run, and the summary that ends the day."""

from collections import Counter
from collections.abc import Iterator, Sequence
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
from skilldesk.registry.undoing import last_undoable
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.pages import log
from skilldesk.review_app.viewer import Viewer, say
from skilldesk.review_app.widgets import decisions
from skilldesk.review_app.widgets.confirming import decision_button
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.shortlist.today import decided_today, shortlist, today
from skilldesk.skills.prompt_cost import listed_tokens
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, EntryVersion
from skilldesk.text.display import counted


def page(viewer: Viewer, left: int) -> None:
    desk = viewer.desk
    decided = _todays_decisions(desk)
    if not (left or decided or decided_today(desk)):
        return _waiting_for_a_run(viewer)
    waiting, due = waiting_count(desk.db), viewer.time(next_run(desk, search=viewer.clock.search))
    title = f"Today so far, with {left} left" if left else "That is today's list done"
    draw("empty", title, f"{counted(waiting, 'candidate')} still waiting in all. The next run is at {due}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if not left:
            st.button("Show me more", on_click=_more, args=(viewer,), disabled=viewer.cannot_decide or not waiting)
        last = last_undoable(desk.db, viewer.person.name)
        decision_button(
            viewer,
            "Undo",
            lambda: decisions.undoing(viewer, last, last[0].candidate_id or 0),
            shortcut="U",
            possible=bool(last),
        )
        draw("moves", [Link("Back to the list", to("Review"), "J")] if left else [])
    undone = {decision.undoes for decision in decided}
    standing = [decision for decision in decided if not decision.undoes and decision.sequence not in undone]
    draw(
        "totals",
        Counter(
            DONE.get(decision.action, decision.action.replace("-", " ")).lower() for decision in standing
        ).most_common(),
    )
    draw("bullets", "What it changed", list(changes(decided)) or ["Nothing in the register."])
    if standing:
        log.draw_decisions(viewer, standing[::-1])
    return None


def _todays_decisions(desk: Desk) -> Sequence[Decision]:
    midnight = datetime.combine(today(desk.settings.daily), time(), desk.settings.daily.timezone)
    with desk.db.read() as session:
        return session.exec(select(Decision).where(Decision.at >= midnight).order_by(col(Decision.sequence))).all()


def changes(decided: Sequence[Decision]) -> Iterator[str]:
    """The register after these decisions against the register before them, so that what was undone is left out."""
    touched = [(name, change) for decision in decided for name, change in decision.entries.items()]
    first, last = {name: old for name, (old, _) in reversed(touched)}, {name: new for name, (_, new) in touched}
    before, after = ({entry.skill_id: entry for entry in side.values() if entry} for side in (first, last))
    groups = {
        "Now routed": [new for skill, new in after.items() if skill not in before],
        "Changed": [new for skill, new in after.items() if before.get(skill, new) != new],
        "No longer routed": [old for skill, old in before.items() if skill not in after],
    }
    for label, entries in groups.items():
        if names := sorted(entry.name for entry in entries):
            yield f"{label}: {', '.join(names[:20])}{f' and {len(names) - 20:,} more' if names[20:] else ''}."
    if growth := sum(map(_listed_tokens, after.values())) - sum(map(_listed_tokens, before.values())):
        tokens = f"{abs(growth):,} {'more' if growth > 0 else 'fewer'} tokens"
        yield f"An agent that holds every skill reads about {tokens} in each prompt."
    if any(groups.values()):
        yield "Laptops follow at their next sync."


def _listed_tokens(entry: EntryVersion) -> int:
    return listed_tokens(index_entry(entry.as_entry()))


def _more(viewer: Viewer) -> None:
    viewer.change(lambda: shortlist(viewer.desk, more=True), "The list is filled up again.")
    if shortlist(viewer.desk):
        st.query_params.clear()
    else:
        say(
            "Nothing was added: what still waits is a copy of something decided, or held back. See it in Queue.", "info"
        )


@st.fragment(run_every=2)
def _waiting_for_a_run(viewer: Viewer) -> None:
    if shortlist(viewer.desk):
        st.rerun()
    run = next(iter(recent_runs(viewer.desk.db, 1)), None)
    if not run or run.status == "running":
        doing = run.progress if run else "Starting"
        draw("empty", "Looking for skills", f"{doing}. The first candidates appear here as soon as they are scored.")
    else:
        advice = "Add a repository or a folder on the Sources page, or see how it works with “skilldesk up --demo”."
        draw("empty", "Nothing to review yet", advice)
        lines = summary(run.status, report_of(run)) if run.report else ["It was interrupted."]
        draw("bullets", "The last run", list(map(viewer.in_own_zone, lines)))
        draw("links", [Link("Add a source", to("Sources")), Link("See the run", to("Runs"))])
    if not has_model(viewer.desk.settings.judge):
        draw(
            "soft", "No ANTHROPIC_API_KEY is set, so scores come from the local judge, which reads form and not truth."
        )
