"""Passes that let a browser read the server's catalogue. The app makes one for a link, and the server for a cookie."""

from itsdangerous import BadData, URLSafeTimedSerializer

# Starts the subject of someone who has signed in to the app. Any other is a token's hash.
SIGNED_IN = "signed in as "
LINK_SECONDS = 3600
COOKIE_SECONDS = 7 * 24 * 3600
SIGN_IN_PATH = "/sign-in"


def _serializer(signing_secret: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(signing_secret, salt="a visit to the catalogue")


def pass_for(subject: str, signing_secret: str) -> str:
    return _serializer(signing_secret).dumps(subject)


def subject_of(given: str, signing_secret: str, seconds: int) -> str:
    """Return '' unless it is ours, and no older than that."""
    try:
        return str(_serializer(signing_secret).loads(given, max_age=seconds))
    except BadData:
        return ""
