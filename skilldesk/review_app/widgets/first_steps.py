"""The three steps that lead a newcomer from an empty desk to a connected laptop."""

from dataclasses import replace

import streamlit as st

from skilldesk.profile.stored import Profile, load_profile
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import side_by_side
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Decision, Entry
from skilldesk.store.team_tables import LaptopFolder

_MARKER = "first steps"
_HIDDEN = "hidden"
# A desk that has made this many decisions is past the steps.
_SETTLED_AFTER = 40


def _hide(db: Database) -> None:
    with db.write() as session:
        set_marker(session, _MARKER, {"steps": [_HIDDEN]})


def draw_steps(viewer: Viewer) -> None:
    with viewer.db.read() as session:
        is_hidden = _HIDDEN in marker(session, _MARKER, dict[str, list[str]]).get("steps", [])
        is_settled = session.get(Decision, _SETTLED_AFTER) is not None
        if is_hidden or is_settled or not viewer.is_reviewer:
            return
        is_done = {
            Link("Say what you work with", to("Team", tab="profile")): load_profile(session) != Profile(),
            Link("Admit a skill: A, then Enter", to("Review")): find_one(session, Entry),
            Link("Connect a laptop", to("Team", tab="laptops")): find_one(session, LaptopFolder),
        }
    if left := [step for step in is_done if not is_done[step]]:
        links = [replace(step, tone="" if step in left else "done", is_current=step is left[0]) for step in is_done]
        with side_by_side(key="steps"):
            draw("steps", links)
            st.button("Hide", on_click=_hide, args=(viewer.db,), type="tertiary", disabled=viewer.cannot_decide)
