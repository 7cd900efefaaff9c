"""Coverage: each part of the profile with what is admitted, waits or is missing, and its rivals side by side."""

from functools import partial

import streamlit as st

from skilldesk.review_app.address import Fact, Link, here, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import decisions
from skilldesk.review_app.widgets.confirming import decision_button
from skilldesk.review_app.widgets.contents import content_facts
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw, draw_pager, paged
from skilldesk.shortlist.coverage import PartCoverage, coverage
from skilldesk.shortlist.priority import rivals
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_version
from skilldesk.store.vocabulary import State

_SIDE_BY_SIDE = 3
_TONES = {"admitted": "good", "waiting": "warning", "missing": "alarm"}
_COLUMNS: Columns[PartCoverage] = {
    "Part": lambda part: f"{part.name} {', '.join(part.versions)}",
    "From": "where",
    "Status": lambda part: Link(part.status, tone=f"tag {_TONES[part.status]}"),
    "Admitted": lambda part: (
        ", ".join(part.admitted[:6]) + (f" and {len(part.admitted) - 6:,} more" * (len(part.admitted) > 6))
    ),
    "Waiting": "waiting",
}


# Both read the whole queue, so they are kept until it changes.
@st.cache_resource(max_entries=2, show_spinner=False)
def _coverage(_desk: Desk, version: str) -> list[PartCoverage]:
    return coverage(_desk)


@st.cache_resource(max_entries=20, show_spinner=False)
def _rivals(_desk: Desk, version: str, part: str) -> list[tuple[int, str]]:
    return rivals(_desk, part)


def tab(viewer: Viewer) -> None:
    desk = viewer.desk
    with desk.db.read() as session:
        version = queue_version(session)
    if not (parts := _coverage(desk, version)):
        links = [Link("Say what your team works with", here(tab="profile"))]
        return draw("empty", "There is no profile yet", "With one, this shows what the register lacks.", links)
    with st.container(key="coverage"):
        left, right = st.columns([2, 3], gap="medium")
    with left:
        part = chosen_row(parts, _COLUMNS, "name", 18)
    with right:
        _compare(viewer, part, _rivals(desk, version, part.name))
    return None


def _compare(viewer: Viewer, part: PartCoverage, found: list[tuple[int, str]]) -> None:
    draw("heading", f"Rivals for {part.name}")
    if not found:
        return draw("links", [Link("Nothing waits for it. Search the queue", to("Queue", q=part.name))])
    start = paged(len(found), _SIDE_BY_SIDE, "rival")
    for column, (number, why) in zip(st.columns(_SIDE_BY_SIDE, border=False), found[start:], strict=False):
        known = viewer.details(number)
        with column:
            decision_button(
                viewer,
                "Admit this one",
                partial(decisions.admitting, viewer, known, None),
                key=f"rival-{number}",
                possible=known.candidate.state == State.WAITING,
            )
            draw("rival", known.row, known.notices, [Fact("Why", why), *content_facts(viewer.desk.db, known)])
    return draw_pager(start, _SIDE_BY_SIDE, len(found), lambda first: here(rival=first))
