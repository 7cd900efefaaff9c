"""Coverage: each part of the profile with what is admitted, waits or is missing, and its rivals side by side."""

import streamlit as st

from skilldesk.review_app.address import Fact, Link, candidate_link, entry_link, here, to
from skilldesk.review_app.dialogs.admit import admit_dialog
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.contents import content_facts
from skilldesk.review_app.widgets.drawing import (
    Columns,
    chosen_panel,
    chosen_row,
    draw,
    draw_pager,
    requested_start,
    table,
)
from skilldesk.shortlist.coverage import InstalledCoverage, PartCoverage, coverage, installed_coverage
from skilldesk.shortlist.priority import rivals
from skilldesk.skills.names import slugify
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_version
from skilldesk.store.vocabulary import State
from skilldesk.text.display import first_few

_SIDE_BY_SIDE = 2
_TONES = {"admitted": "good", "waiting": "warning", "missing": "alarm"}
_COLUMNS: Columns[PartCoverage] = {
    "Part": lambda part: f"{part.name} {', '.join(part.versions)}",
    "Status": lambda part: Link(part.status, tone=f"tag {_TONES[part.status]}"),
    "Waiting": "waiting",
}
_INSTALLED_COLUMNS: Columns[InstalledCoverage] = {
    "Skill": lambda skill: candidate_link(skill.name, skill.id),
    "In": lambda skill: first_few(skill.projects, 6),
    "Source": "source",
    "Status": "status",
}


# These are slow, so they are kept until the queue changes.
@st.cache_resource(max_entries=2, show_spinner=False)
def _installed(_desk: Desk, version: str) -> list[InstalledCoverage]:
    return installed_coverage(_desk)


@st.cache_resource(max_entries=2, show_spinner=False)
def _coverage(_desk: Desk, version: str) -> list[PartCoverage]:
    return coverage(_desk)


@st.cache_resource(max_entries=20, show_spinner=False)
def _rivals(_desk: Desk, version: str, part: str) -> list[tuple[int, str]]:
    return rivals(_desk, part)


def tab(viewer: Viewer) -> None:
    with viewer.db.read() as session:
        version = queue_version(session)
    parts = _coverage(viewer.desk, version)
    if not parts:
        links = [Link("Say what your team works with", here(tab="profile"))]
        draw("empty", "There is no profile yet", "With one, this shows what the register lacks.", links)
        return
    left, right = st.container(key="rivals").columns([2, 3], gap="medium")
    with left:
        part = chosen_row(parts, _COLUMNS, "name", 14)
    with right:
        if part:
            _draw_part(viewer, part, _rivals(viewer.desk, version, part.name))
        else:
            draw("soft", "Choose a part to compare the skills that wait for it.")
    if installed := _installed(viewer.desk, version):
        draw("heading", "Already in your projects")
        table(sorted(installed, key=lambda skill: not skill.source), _INSTALLED_COLUMNS, 10)


def _draw_part(viewer: Viewer, part: PartCoverage, found: list[tuple[int, str]]) -> None:
    with chosen_panel():
        draw("heading", f"Rivals for {part.name}")
        admitted = list(map(entry_link, part.admitted))
        draw("facts", [Fact("From", part.origin), Fact("Admitted", "" if admitted else "Nothing yet", admitted)])
    if not found:
        draw("links", [Link("Nothing waits for it. Search the queue", to("Queue", q=part.name))])
    # Each part has its own place in the address, so that another starts at its first rival.
    pager = f"rival-{slugify(part.name)}"
    start = requested_start(pager, _SIDE_BY_SIDE, len(found))
    draw_pager(start, _SIDE_BY_SIDE, len(found), lambda first: here(**{pager: first}))
    for column, (number, why) in zip(st.columns(_SIDE_BY_SIDE), found[start:], strict=False):
        details = viewer.details(number)
        with column:
            dialog = admit_dialog(viewer, details.candidate)
            is_waiting = details.candidate.state == State.WAITING
            decision_button(viewer, "Admit this one", dialog, key=f"rival-{number}", enabled=is_waiting)
            reasons = [Fact("Why", why)] if why else []
            draw("rival", details.row, details.notices, [*reasons, *content_facts(viewer.db, details)])
