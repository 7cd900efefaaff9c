"""Who is looking, at which desk."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from skilldesk.daily.clock import Clock
from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import CandidateDetails, details_of
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.people import Person
from skilldesk.review_app.auth.logins import Login, is_current
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, now


@dataclass
class Viewer:
    desk: Desk
    clock: Clock
    person: Person
    login: Login | None = None
    pages: dict[str, StreamlitPage] = field(default_factory=dict)

    @property
    def is_confirming(self) -> bool:
        return "pending" in st.session_state

    @property
    def is_reviewer(self) -> bool:
        return self.person.role(self.desk.settings.signin) == "reviewer"

    @property
    def cannot_decide(self) -> bool:
        """Only greys buttons out. The role is checked again wherever something changes."""
        return self.is_confirming or not self.is_reviewer

    def reason_of(self, decision: Decision | DecisionRow) -> str:
        """Viewers are teammates, who read a reason only if it was marked for them."""
        return decision.reason if decision.shares_reason or self.is_reviewer else ""

    def details(self, number: int) -> CandidateDetails:
        known = details_of(self.desk.db, number)
        readable = [
            Decision.model_validate(decision, update={"reason": self.reason_of(decision)})
            for decision in known.decisions
        ]
        return replace(known, decisions=readable)

    def time(self, moment: datetime | str) -> str:
        """In the team's zone."""
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return f"{moment.astimezone(self.desk.settings.daily.timezone):%Y-%m-%d %H:%M}"

    def in_own_zone(self, text: str) -> str:
        """GitHub's limits are reported as a time of day in UTC."""
        return re.sub(
            r"\b((?:[01]\d|2[0-3]):[0-5]\d) UTC\b", lambda match: self.time(f"{now().date()}T{match[1]}Z")[-5:], text
        )

    def must_be_signed_in(self) -> None:
        """A callback or a dialog runs without the frame, which would have noticed."""
        if self.login and not is_current(self.desk.db, self.login):
            raise Conflict("You have signed out, so nothing was changed.")

    def change(self, action: Callable[[], object], done: str) -> None:
        """Make a change that is not a decision, such as adding a want, and say how it went."""
        try:
            self.must_be_signed_in()
            self.person.must_be_reviewer(self.desk.settings.signin)
            action()
        except SkilldeskError as error:
            say(self.in_own_zone(str(error)), "alarm")
        else:
            say(done)


def say(text: str, tone: str = "good") -> None:
    """Shown at the top of the next page that is drawn."""
    st.session_state["message"] = (text, tone)
