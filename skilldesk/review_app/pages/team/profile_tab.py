"""The profile: one box that takes repositories and sentences, and what was understood, to be corrected."""

from collections.abc import Iterator

import streamlit as st
from sqlmodel import select

from skilldesk.crawler.projects import add_to_profile
from skilldesk.daily.run import recent_runs
from skilldesk.errors import SkilldeskError
from skilldesk.profile.corrections import correct, take_out
from skilldesk.profile.stored import Profile, load_profile, set_collections
from skilldesk.profile.team import Team, avoided_by_some, team_of
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import change_form
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.store.tables import Decision
from skilldesk.store.vocabulary import Action, RunStatus
from skilldesk.text.language import ENGLISH, NAMES

# Files of one project.
_MOST_SKIPPED = 10
_FOLLOWS = "The shortlist follows the profile."


def tab(viewer: Viewer) -> None:
    _draw_box(viewer)
    with viewer.db.read() as session:
        profile = load_profile(session)
    team = team_of(profile)
    if profile != Profile():
        _draw_lists(viewer, profile, team)
    draw("facts", _origins(viewer, profile, team))
    if profile.projects:
        _draw_collections(viewer, profile)
    origins = {f"Project: {project.source}": project.source for project in profile.projects}
    sentences = {f"Sentence: {sentence}": sentence for sentence in profile.sentences}

    def take_out_chosen() -> None:
        chosen = st.session_state["wrong"]
        if not chosen:
            raise SkilldeskError("Choose what to take out first.")
        projects = [origins[label] for label in chosen if label in origins]
        take_out(viewer.db, projects=projects, sentences=[sentences[label] for label in chosen if label in sentences])

    if origins or sentences:
        with change_form(viewer, "Take out", take_out_chosen, _FOLLOWS, clears=True):
            label = "Take out a project or a sentence"
            st.multiselect(label, [*origins, *sentences], format_func=plain, key="wrong", select_all=False)


def _draw_lists(viewer: Viewer, profile: Profile, team: Team) -> None:
    shown = {"Used": [part.name for part in team.needs], "Avoided": team.excluded}
    labels = {part.name: part.label + (" (a little)" if part.is_minor else "") for part in team.needs}
    options = list(dict.fromkeys([*shown["Used"], *shown["Avoided"], *profile.removed]))
    # The fields start afresh whenever the profile changes.
    keys = {title: f"{title} {hash(repr(shown))}" for title in shown}

    def save() -> None:
        correct(viewer.db, team, st.session_state[keys["Used"]], st.session_state[keys["Avoided"]])

    with change_form(viewer, "Save the lists", save, _FOLLOWS), st.container():
        for title, names in shown.items():
            st.multiselect(
                title,
                options,
                names,
                format_func=lambda name: plain(labels.get(name) or name),
                key=keys[title],
                accept_new_options=True,
                wrap=True,
                select_all=False,
            )


def _draw_collections(viewer: Viewer, profile: Profile) -> None:
    names = {project.source: project.name for project in profile.projects}

    def move() -> None:
        if not st.session_state["moved"]:
            raise SkilldeskError("Choose the projects first.")
        set_collections(viewer.db, dict.fromkeys(st.session_state["moved"], st.session_state["moved to"].strip()))

    with change_form(viewer, "Group", move, "The group has a shortlist of its own.", clears=True):
        st.multiselect(
            "Projects", names, format_func=lambda source: plain(names[source]), key="moved", select_all=False
        )
        st.text_input("Their collection", key="moved to", placeholder="backend", autocomplete="off")


def draw_invitation(viewer: Viewer) -> None:
    """Asks for a profile above the day's list: with the box until the first decision, and after that with a link."""
    with viewer.db.read() as session:
        profile = load_profile(session)
        # Starting the app may have recorded the rule.
        decided = select(Decision.sequence).where(Decision.action != Action.APPROVAL_RULE)
        is_first_visit = not session.exec(decided.limit(1)).first()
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
        with viewer.db.read() as session:
            is_first_answer = load_profile(session) == Profile()
        add_to_profile(viewer.desk, st.session_state["about the team"], only_github=viewer.person.signed_in)
        st.session_state["about the team"] = ""
        st.query_params.pop("candidate", None)
        # A run that is under way takes the answer up by itself.
        runs = recent_runs(viewer.db, 1)
        if is_first_answer and viewer.clock.search and not any(run.status == RunStatus.RUNNING for run in runs):
            viewer.start_run()

    places = "GitHub repositories" if viewer.login else "Repositories or folders"
    hint = f"{places}, such as acme/billing-api, or sentences: “We write launch emails. No Google Cloud.”"
    with change_form(viewer, "Add to the profile", add, "Understood. The shortlist now follows the profile."):
        st.text_input("What does your team work with?", key="about the team", placeholder=hint, autocomplete="off")


def _understood(team: Team, *links: Link) -> Iterator[Fact]:
    yield Fact("Used", ", ".join(part.label for part in team.needs) or "Nothing is known yet.", links)
    if team.excluded:
        yield Fact("Avoided", ", ".join(team.excluded))


def _origins(viewer: Viewer, profile: Profile, team: Team) -> Iterator[Fact]:
    for name, avoided in avoided_by_some(profile).items():
        yield Fact(f"Avoided in {name}", ", ".join(avoided))
    if profile.removed:
        yield Fact("Taken out", f"{', '.join(profile.removed)}. Add one to a list to bring it back.")
    if team.language != ENGLISH:
        yield Fact("Language", NAMES[team.language])
    for project in profile.projects:
        found = ", ".join(f"{use.technology} {use.version}".strip() for use in project.uses) or "nothing known"
        when = f", {viewer.time(project.read_at)}" if project.read_at else ""
        yield Fact("Read", f"{project.source}{when}, for the collection {profile.collection_of(project)}: {found}")
        for problem in project.unreadable[:_MOST_SKIPPED]:
            yield Fact("Skipped", f"{project.name}/{problem}")
        if project.failure:
            yield Fact("Not read again", project.failure)
    for sentence in profile.sentences:
        group = profile.collections.get(sentence)
        yield Fact(f"You said, for {group}" if group else "You said", sentence)
