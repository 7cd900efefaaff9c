"""The Register page: what is served, and what no longer is."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from sqlmodel import col, select

from skilldesk.export.tree import export_as_zip
from skilldesk.fleet import usage
from skilldesk.registry.dependencies import unmet_needs
from skilldesk.registry.entries import EntryRow, list_entries, served_versions
from skilldesk.review_app.address import Link, candidate_link, entry_link, here, number_parameter, parameter, to
from skilldesk.review_app.pages import collections_tab, entry_card, log
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.arrivals import draw_not_arrived
from skilldesk.review_app.widgets.controls import search_box, side_by_side
from skilldesk.review_app.widgets.drawing import draw, draw_pager, open_tab, start_around, table
from skilldesk.store.tables import Candidate, Decision
from skilldesk.store.vocabulary import Action, State

_ENTRIES_A_PAGE = 100


def page(viewer: Viewer) -> None:
    views = {"Entries": _entries, "Collections": collections_tab.tab, "Unmet needs": _unmet, "Revoked": _revoked}
    view = open_tab(views, "tab", partial(to, "Register"))
    with st.container():
        draw_not_arrived(viewer)
    view(viewer)


def matching(entries: Sequence[EntryRow], text: str) -> list[EntryRow]:
    """Returns the entries that hold every word: an exact name first, then the names that hold them."""
    words = text.lower().split()

    def holds(searched: str) -> bool:
        return all(word in searched.lower() for word in words)

    found = [entry for entry in entries if holds(f"{entry.name} {entry.description} {entry.source} {entry.path}")]
    return sorted(found, key=lambda entry: (entry.name.lower() != " ".join(words), not holds(entry.name)))


def _entries(viewer: Viewer) -> None:
    desk = viewer.desk
    usage.collect(desk)
    entries = list_entries(desk.db)
    if not entries:
        advice = "Admit a candidate, or bring in your own with “skilldesk import PATH”."
        draw("empty", "The register is empty", advice, [Link("Review today's list", to("Review"))])
        return
    with side_by_side():
        text = search_box("Search by name, description, source or path", "find", forgets="entry")
        rows = matching(entries, text)
        if st.toggle("Updated, vanished or stale only", key="attention", bind="query-params"):
            rows = [entry for entry in rows if entry.update or entry.gone or entry.stale]
        st.download_button("Download the export", lambda: export_as_zip(desk), f"{desk.settings.export.name}.zip")
    # In the address, the entry in view stays the same whatever becomes of the list.
    if rows and not parameter("entry"):
        st.query_params.update(entry=rows[0].name, skill=str(rows[0].skill_id))
    if not parameter("entry"):
        links = [Link("Search the queue", to("Queue", q=text))]
        draw("empty", "Nothing matches", "Try fewer words, or look among the candidates.", links)
        return
    chosen = _chosen_entry(viewer, entries)
    side, main = st.container(key="split").columns([1, 3], gap="medium")
    with side:
        _draw_list(rows, chosen)
    with main:
        if chosen:
            entry_card.draw_entry(viewer, chosen)
        else:
            links = [Link("See what was revoked", to("Register", tab="revoked"))]
            draw("empty", f"{parameter('entry')[:80]} is not in the register", "Choose another entry.", links)


def _chosen_entry(viewer: Viewer, entries: Sequence[EntryRow]) -> EntryRow | None:
    """A link gives a name. Its skill is then kept in the address, since another skill may later take that name."""
    if not parameter("skill"):
        with viewer.db.read() as session:
            history = [version for version, _ in served_versions(session)]
        skills = {name: version.skill_id for version in history for name in (version.slug, version.name)}
        st.query_params["skill"] = str(skills.get(parameter("entry"), 0))
    return next((entry for entry in entries if entry.skill_id == number_parameter("skill")), None)


def _draw_list(rows: list[EntryRow], chosen: EntryRow | None) -> None:
    position = rows.index(chosen) if chosen and chosen in rows else 0
    start = start_around(position, "from-entry", _ENTRIES_A_PAGE, len(rows))
    draw("entries", rows[start : start + _ENTRIES_A_PAGE], chosen.name if chosen else "", len(rows))
    draw_pager(start, _ENTRIES_A_PAGE, len(rows), lambda first: here(**{"from-entry": first + 1}))


def _unmet(viewer: Viewer) -> None:
    if unmet := unmet_needs(viewer.db):
        table(
            unmet,
            {
                "Entry": lambda need: entry_link(need.entry),
                "Need": "sentence",
                "": lambda need: candidate_link("Review it", need.candidate) if need.candidate else "",
            },
        )
    else:
        draw("empty", "Every need is met", "An entry is listed here when something that it requires is missing.")


def _revoked(viewer: Viewer) -> None:
    standing = (
        select(Decision)
        .join(Candidate)
        .where(Decision.action == Action.REVOKE, Candidate.state == State.REVOKED)
        .order_by(col(Decision.sequence))
    )
    with viewer.db.read() as session:
        latest = {decision.candidate_id: decision for decision in session.exec(standing)}
    if latest:
        draw("soft", "Undo a revocation to restore the entry as it was, or open it and reopen it for another review.")
        log.draw_decisions(viewer, list(reversed(latest.values())))
    else:
        draw("empty", "Nothing is revoked", "What you revoke is listed here, and can be restored.")
