"""Passes that let a browser read the server's catalogue. The app makes one for a link, and the server for a cookie."""

from itsdangerous import BadData, URLSafeTimedSerializer
from sqlmodel import Session

from skilldesk.store.team_tables import Teammate

# Starts the subject of someone who has signed in to the app. Any other is a token's hash.
SIGNED_IN = "signed in as "
LINK_SECONDS = 3600
COOKIE_SECONDS = 7 * 24 * 3600
SIGN_IN_PATH = "/sign-in"


def _serializer(signing_secret: str, seconds: int) -> URLSafeTimedSerializer:
    """Its lifetime is in the salt, so that a link cannot serve as a cookie, nor a cookie renew itself as a link."""
    return URLSafeTimedSerializer(signing_secret, salt=f"a visit of {seconds} seconds")


def signed_in_subject(session: Session, address: str) -> str:
    """It changes whenever the person is cut off, which ends the passes that were made before."""
    teammate = session.get(Teammate, address)
    if teammate and teammate.cut_off_at:
        return f"{SIGNED_IN}{address} after {teammate.cut_off_at.timestamp()}"
    return f"{SIGNED_IN}{address}"


def pass_for(subject: str, signing_secret: str, seconds: int) -> str:
    return _serializer(signing_secret, seconds).dumps(subject)


def subject_of(given: str, signing_secret: str, seconds: int) -> str:
    """Return '' unless it is ours, and no older than that."""
    try:
        return str(_serializer(signing_secret, seconds).loads(given, max_age=seconds))
    except BadData:
        return ""
