"""The profile: one box that takes repositories and sentences, and what was understood, to be corrected."""

from collections.abc import Iterator

import streamlit as st
from sqlmodel import select

from skilldesk.crawler.projects import add_to_profile
from skilldesk.profile.stored import Profile, load_profile
from skilldesk.profile.team import Team, remove, team_of
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import first_steps
from skilldesk.review_app.widgets.controls import change_form
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.store.tables import Decision
from skilldesk.text.language import ENGLISH, NAMES

# Files of one project.
_MOST_SKIPPED = 10


def tab(viewer: Viewer) -> None:
    _draw_box(viewer)
    with viewer.db.read() as session:
        profile = load_profile(session)
    if profile != Profile():
        first_steps.take(viewer.db, "profile")
    team = team_of(profile)
    draw("facts", [*_understood(team), *_origins(viewer, profile)])
    projects = [project.source for project in profile.projects]
    parts = [part.name for part in team.needs]
    removable = dict.fromkeys([*projects, *profile.sentences, *parts, *team.excluded])

    def take_out() -> None:
        remove(viewer.db, st.session_state["wrong"])

    if removable:
        with change_form(viewer, "Take out", take_out, "The shortlist follows the profile.", clears=True):
            st.multiselect("Take out what is wrong", removable, format_func=plain, key="wrong", select_all=False)


def draw_invitation(viewer: Viewer) -> None:
    """Asks for a profile above the day's list: with the box until the first decision, and after that with a link."""
    with viewer.db.read() as session:
        profile = load_profile(session)
        is_first_visit = not session.exec(select(Decision.sequence).limit(1)).first()
    address = to("Team", tab="profile")
    if profile != Profile():
        if is_first_visit:
            draw("facts", _understood(team_of(profile), Link("Correct it", address)))
    elif is_first_visit:
        _draw_box(viewer)
    else:
        draw("links", [Link("Say what your team works with, for a list that suits it", address)])


def _draw_box(viewer: Viewer) -> None:
    def add() -> None:
        add_to_profile(viewer.desk, st.session_state["about the team"], only_github=viewer.person.signed_in)
        st.session_state["about the team"] = ""
        first_steps.take(viewer.db, "profile")
        st.query_params.pop("candidate", None)

    places = "GitHub repositories" if viewer.login else "Repositories or folders"
    hint = f"{places}, such as acme/billing-api, or sentences: “We write launch emails. No Google Cloud.”"
    with change_form(viewer, "Add to the profile", add, "Understood. The shortlist now follows the profile."):
        st.text_input("What does your team work with?", key="about the team", placeholder=hint, autocomplete="off")


def _understood(team: Team, *links: Link) -> Iterator[Fact]:
    yield Fact("Your team", ", ".join(part.label for part in team.needs) or "Nothing is known yet.", links)
    if team.excluded:
        yield Fact("Ruled out", ", ".join(team.excluded))
    if team.language != ENGLISH:
        yield Fact("Language", NAMES[team.language])


def _origins(viewer: Viewer, profile: Profile) -> Iterator[Fact]:
    for project in profile.projects:
        found = ", ".join(f"{use.technology} {use.version}".strip() for use in project.uses) or "nothing known"
        when = f", {viewer.time(project.read_at)}" if project.read_at else ""
        yield Fact("Read", f"{project.source}{when}: {found}")
        for problem in project.unreadable[:_MOST_SKIPPED]:
            yield Fact("Skipped", f"{project.name}/{problem}")
        if project.failure:
            yield Fact("Not read again", project.failure)
    for sentence in profile.sentences:
        yield Fact("You said", sentence)
