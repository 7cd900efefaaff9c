"""The curator's answer to a suggestion that cannot be read without the desk's credentials."""

from sqlmodel import Session

from skilldesk.errors import SkilldeskError
from skilldesk.store.database import Database
from skilldesk.store.team_tables import Suggestion

WHAT_READING_DOES = (
    "The desk reads it once with its own credentials. Its skills go to the judge's model, if there is one, and "
    "teammates are told their names."
)


def allow(db: Database, number: int) -> None:
    with db.write() as session:
        _awaiting(session, number).awaits_curator = False


def decline(db: Database, number: int) -> None:
    with db.write() as session:
        suggestion = _awaiting(session, number)
        suggestion.awaits_curator = False
        suggestion.problem = "The curator declined to read it."


def _awaiting(session: Session, number: int) -> Suggestion:
    suggestion = session.get(Suggestion, number)
    if not suggestion or not suggestion.awaits_curator:
        raise SkilldeskError(
            f"Suggestion {number} does not wait for you. `skilldesk suggest --waiting` lists those that do."
        )
    return suggestion
