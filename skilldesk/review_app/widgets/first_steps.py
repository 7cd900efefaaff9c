"""The four steps that lead a newcomer from an empty desk to a connected laptop."""

from dataclasses import dataclass, field, replace
from typing import Literal

import streamlit as st
from sqlmodel import select

from skilldesk.fleet.laptops import list_laptops
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Decision, Pick
from skilldesk.store.vocabulary import Action

Step = Literal["profile", "request", "hidden"]
_MARKER = "first steps"
# A desk that has made this many decisions is past the steps.
_SETTLED_AFTER = 40


@dataclass
class _Recorded:
    """The steps that leave no other trace."""

    steps: list[Step] = field(default_factory=list)


def _recorded(db: Database) -> list[Step]:
    with db.read() as session:
        return marker(session, _MARKER, _Recorded).steps


def take(db: Database, step: Step) -> None:
    steps = _recorded(db)
    if step not in steps:
        with db.write() as session:
            set_marker(session, _MARKER, _Recorded([*steps, step]))


def draw_steps(viewer: Viewer) -> None:
    recorded = _recorded(viewer.db)
    admissions = select(Decision.name).where(Decision.action == Action.ADMIT, Decision.who == viewer.person.name)
    with viewer.db.read() as session:
        is_settled = session.get(Decision, _SETTLED_AFTER) is not None
        if is_settled or "hidden" in recorded or not viewer.is_reviewer:
            return
        has_admitted = session.exec(admissions.limit(1)).first()
        has_routed = "request" in recorded or session.exec(select(Pick.id).limit(1)).first()
    is_done = {
        Link("Set the profile", to("Team", tab="profile")): "profile" in recorded,
        Link("Admit a skill: A, then Enter", to("Review")): has_admitted,
        Link("Route a request", to("Try")): has_routed,
        Link("Connect a laptop", to("Team", tab="laptops")): list_laptops(viewer.db, viewer.desk.settings.fleet),
    }
    if left := [step for step in is_done if not is_done[step]]:
        links = [replace(step, tone="" if step in left else "done", is_current=step is left[0]) for step in is_done]
        with side_by_side(key="steps"):
            draw("steps", links)
            st.button("Hide", on_click=take, args=(viewer.db, "hidden"), type="tertiary", disabled=viewer.cannot_decide)
