"""The Register page: what is served, and what no longer is."""

from collections.abc import Callable, Sequence

import streamlit as st
from sqlmodel import col, select

from skilldesk.export.tree import export_as_zip
from skilldesk.fleet import usage
from skilldesk.registry.entries import EntryRow, list_entries
from skilldesk.review_app.address import Link, asked, here, to
from skilldesk.review_app.pages import entry_card, log
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import collections_tab, needs
from skilldesk.review_app.widgets.drawing import draw, draw_pager, tabs
from skilldesk.store.tables import Candidate, Decision
from skilldesk.store.vocabulary import Action, State

_LISTED = 100


def page(viewer: Viewer) -> None:
    views: dict[str, Callable[[Viewer], None]] = {
        "Entries": _entries,
        "Collections": collections_tab.tab,
        "Unmet needs": needs.unmet_tab,
        "Revoked": _revoked,
    }
    tabs(viewer, views)


def matching(entries: Sequence[EntryRow], text: str) -> list[EntryRow]:
    """An exact name first, then names that hold the words."""
    words = text.lower().split()

    def holds(searched: str) -> bool:
        return all(word in searched.lower() for word in words)

    found = [entry for entry in entries if holds(f"{entry.name} {entry.description} {entry.source} {entry.path}")]
    return sorted(found, key=lambda entry: (entry.name.lower() != " ".join(words), not holds(entry.name)))


def _entries(viewer: Viewer) -> None:
    desk = viewer.desk
    usage.collect(desk)
    if not (entries := list_entries(desk.db)):
        advice = "Admit a candidate, or bring in your own with “skilldesk import PATH”."
        return draw("empty", "The register is empty", advice, [Link("Review today's list", to("Review"))])
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = "Search by name, description, source or path"
        text = st.text_input(
            "Search", placeholder=hint, live="300ms", key="find", bind="query-params", label_visibility="collapsed"
        )
        needs_attention = st.toggle("Updated, vanished or stale only", key="attention", bind="query-params")
        st.download_button("Download the export", lambda: export_as_zip(desk), f"{desk.settings.export.name}.zip")
    rows = [
        entry for entry in matching(entries, text) if not needs_attention or entry.update or entry.gone or entry.stale
    ]
    if not rows:
        links = [Link("Search the queue", to("Queue", q=text))]
        return draw("empty", "Nothing matches", "Try fewer words, or look among the candidates.", links)
    names = [entry.name for entry in rows]
    if asked("entry") and asked("entry") not in (entry.name for entry in entries):
        st.query_params.pop("entry")
    position = names.index(asked("entry")) if asked("entry") in names else 0
    start = position // _LISTED * _LISTED
    with st.container(key="split"):
        side, main = st.columns([1, 3], gap="medium")
    with side:
        draw("entries", rows[start : start + _LISTED], names[position], len(rows))
        draw_pager(start, _LISTED, len(rows), lambda first: here(entry=names[first]))
    with main:
        return entry_card.draw_entry(viewer, rows[position])


def _revoked(viewer: Viewer) -> None:
    revocations = select(Decision).join(Candidate).where(Decision.action == Action.REVOKE)
    with viewer.desk.db.read() as session:
        standing = session.exec(revocations.where(Candidate.state == State.REVOKED).order_by(col(Decision.sequence)))
        latest = list({decision.candidate_id: decision for decision in standing}.values())
    if not latest:
        return draw("empty", "Nothing is revoked", "What you revoke is listed here, and can be restored.")
    draw("soft", "Undo a revocation to restore the entry as it was, or open it and reopen it for another review.")
    return log.draw_decisions(viewer, latest[::-1])
