"""The person who is using the app: what they may read and change, and the messages that they are given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

import streamlit as st

from skilldesk.daily.clock import Clock
from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import CandidateDetails, details_of
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.people import Person, is_removed
from skilldesk.review_app.auth.logins import Login, is_current
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, Patch, now

# In the session's state: when this tab last made a change that is not a decision.
CHANGED_AT = "changed at"


@dataclass
class Viewer:
    desk: Desk
    clock: Clock
    person: Person
    login: Login | None = None

    @property
    def db(self) -> Database:
        return self.desk.db

    @property
    def is_confirming(self) -> bool:
        return "dialog" in st.session_state

    @property
    def is_reviewer(self) -> bool:
        return self.person.role(self.desk.settings.signin) == "reviewer"

    @property
    def cannot_decide(self) -> bool:
        """This only greys buttons out. The role is checked again wherever something changes."""
        return self.is_confirming or not self.is_reviewer

    def reason_of(self, decision: Decision | DecisionRow) -> str:
        """Someone who is not a reviewer reads a reason only if it was marked for teammates."""
        return decision.reason if decision.shares_reason or self.is_reviewer else ""

    def details(self, candidate_id: int, patch: Patch | None = None) -> CandidateDetails:
        """Returns what is known of a candidate, without the reasons that this person may not read."""
        details = details_of(self.db, candidate_id, patch)
        readable = [
            Decision.model_validate(decision, update={"reason": self.reason_of(decision)})
            for decision in details.decisions
        ]
        return replace(details, decisions=readable)

    def time(self, moment: datetime | str) -> str:
        """Writes a moment in the team's time zone."""
        if isinstance(moment, str):
            moment = datetime.fromisoformat(moment)
        return self.desk.settings.daily.local_time(moment)

    def start_run(self) -> None:
        self.clock.tick(even_if_not_due=True)

    def must_be_signed_in(self) -> None:
        """Callbacks and dialogs need this, since they run without the frame's check."""
        if self.login and not is_current(self.db, self.login):
            raise Conflict("You have signed out, so nothing was changed.")
        with self.db.read() as session:
            if self.person.signed_in and is_removed(session, self.person.name):
                raise Conflict("You have been removed from this desk, so nothing was changed.")

    def change(self, action: Callable[[], object], done: str) -> None:
        """Makes a change that is not a decision, such as adding a want, and says how it went."""
        st.session_state[CHANGED_AT] = now()
        try:
            self.must_be_signed_in()
            with self.db.read() as session:
                self.person.must_be_reviewer(self.desk.settings.signin, session)
            action()
        except SkilldeskError as error:
            say(str(error), "alarm")
        else:
            if done:
                say(done)


def say(text: str, tone: str = "good") -> None:
    """Leaves a message for the next page that is drawn."""
    st.session_state["message"] = (text, tone)
