"""The profile: one box that takes repositories and sentences, and what was understood, to be corrected."""

import streamlit as st
from sqlmodel import select

from skilldesk.crawler.projects import tell_profile
from skilldesk.profile.stored import Profile, load_profile
from skilldesk.profile.team import Team, remove, team_of
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import first_steps
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.store.tables import Decision
from skilldesk.text.language import ENGLISH, NAMES

_QUESTION = "What does your team work with?"


def tab(viewer: Viewer) -> None:
    _box(viewer)
    profile, team = _load(viewer)
    if profile != Profile():
        first_steps.take(viewer.desk.db, "profile")
    draw("facts", _understood(team) + _origins(viewer, profile))
    held = [*(p.source for p in profile.projects), *profile.sentences, *(p.name for p in team.needs), *team.excluded]
    if held:
        with (
            st.form("correct", border=False, clear_on_submit=True),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.multiselect(
                "Take out what is wrong", list(dict.fromkeys(held)), format_func=plain, key="wrong", select_all=False
            )
            removing = (lambda: remove(viewer.desk.db, st.session_state["wrong"]), "The shortlist follows the profile.")
            st.form_submit_button("Take out", on_click=viewer.change, args=removing, disabled=viewer.cannot_decide)


def draw_invitation(viewer: Viewer) -> None:
    """Above the day's list. The box is there until the first decision, and after that only a link."""
    profile, team = _load(viewer)
    with viewer.desk.db.read() as session:
        is_first_visit = session.exec(select(Decision.sequence).limit(1)).first() is None
    if profile != Profile() and is_first_visit:
        draw("facts", _understood(team, [Link("Correct it", to("Team", tab="profile"))]))
    elif profile == Profile() and is_first_visit:
        _box(viewer)
    elif profile == Profile():
        draw("links", [Link("Say what your team works with, for a list that suits it", to("Team", tab="profile"))])


def _load(viewer: Viewer) -> tuple[Profile, Team]:
    with viewer.desk.db.read() as session:
        return (profile := load_profile(session)), team_of(profile)


def _box(viewer: Viewer) -> None:
    def tell() -> None:
        tell_profile(viewer.desk, st.session_state["about the team"], only_github=viewer.login is not None)
        st.session_state["about the team"] = ""
        first_steps.take(viewer.desk.db, "profile")
        st.query_params.pop("candidate", None)

    places = "GitHub repositories" if viewer.login else "Repositories or folders"
    hint = f"{places}, such as acme/billing-api, or sentences: “We write launch emails. No Google Cloud.”"
    with st.form("profile", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(_QUESTION, key="about the team", placeholder=hint, autocomplete="off")
        telling = (tell, "Understood. The shortlist now follows the profile.")
        st.form_submit_button("Add to the profile", on_click=viewer.change, args=telling, disabled=viewer.cannot_decide)


def _understood(team: Team, links: list[Link] | None = None) -> list[Fact]:
    facts = [Fact("Your team", ", ".join(part.label for part in team.needs) or "Nothing is known yet.", links or ())]
    facts += [Fact("Ruled out", ", ".join(team.excluded))] * bool(team.excluded)
    return facts + [Fact("Language", NAMES[team.language])] * (team.language != ENGLISH)


def _origins(viewer: Viewer, profile: Profile) -> list[Fact]:
    facts = []
    for project in profile.projects:
        found = ", ".join(f"{use.technology} {use.version}".strip() for use in project.uses) or "nothing known"
        facts.append(
            Fact("Read", f"{project.source}{project.read_at and ', ' + viewer.time(project.read_at)}: {found}")
        )
        facts += [Fact("Skipped", f"{project.name}/{problem}") for problem in project.unreadable[:10]]
        facts += [Fact("Not read again", project.failure)] * bool(project.failure)
    return facts + [Fact("You said", sentence) for sentence in profile.sentences]
