"""The four steps that lead a newcomer from an empty desk to a connected laptop."""

from dataclasses import dataclass, field
from typing import Literal

import streamlit as st
from sqlmodel import select

from skilldesk.fleet.laptops import list_laptops
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import Decision, Pick
from skilldesk.store.vocabulary import Action

Step = Literal["profile", "request", "hidden"]
_MARKER = "first steps"
# A desk with this many decisions is past them.
_SETTLED = 40


@dataclass
class _Taken:
    """Those that leave no other trace."""

    steps: list[Step] = field(default_factory=list)


def _taken(db: Database) -> list[Step]:
    with db.read() as session:
        return marker(session, _MARKER, _Taken).steps


def take(db: Database, step: Step) -> None:
    if step not in (taken := _taken(db)):
        with db.write() as session:
            set_marker(session, _MARKER, _Taken([*taken, step]))


def draw_steps(viewer: Viewer) -> None:
    desk, taken = viewer.desk, _taken(viewer.desk.db)
    own = select(Decision.name).where(Decision.action == Action.ADMIT, Decision.who == viewer.person.name)
    with desk.db.read() as session:
        is_settled = session.get(Decision, _SETTLED) is not None
        if "hidden" in taken or not viewer.is_reviewer or is_settled:
            return
        has_admitted = session.exec(own.limit(1)).first() is not None
        has_routed = "request" in taken or session.exec(select(Pick.id).limit(1)).first() is not None
    steps = [
        ("Set the profile", to("Team", tab="profile"), "profile" in taken),
        ("Admit a skill: A, then Enter", to("Review"), has_admitted),
        ("Route a request", to("Try"), has_routed),
        ("Connect a laptop", to("Team", tab="laptops"), bool(list_laptops(desk.db, desk.settings.fleet))),
    ]
    if following := next((text for text, _, is_done in steps if not is_done), None):
        with st.container(horizontal=True, vertical_alignment="center", key="steps"):
            draw("steps", [Link(text, href, "", "done" * is_done, text == following) for text, href, is_done in steps])
            st.button("Hide", on_click=take, args=(desk.db, "hidden"), type="tertiary", disabled=viewer.cannot_decide)
