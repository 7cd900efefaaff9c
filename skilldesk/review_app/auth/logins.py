"""What a sign-in's claims amount to: a verified address, for a week, until the person signs out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import httpx

from skilldesk.errors import SkilldeskError
from skilldesk.network.clients import Bearer, client
from skilldesk.registry.people import is_removed
from skilldesk.skills.files import sha256
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import now
from skilldesk.store.team_tables import Teammate

_LIFETIME = timedelta(days=7)
_MARKER = "logins"
_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Login:
    """One sign-in, shared by every tab of that browser."""

    id: str
    subject: str
    email: str
    issued: datetime
    # None where the ID token does not say.
    verified: bool | None

    @classmethod
    def of(cls, claims: Mapping[str, object]) -> "Login":
        # Entra never sends email_verified. Its xms_edov says that the address's domain belongs to the user's tenant.
        verified = claims.get("email_verified", claims.get("xms_edov"))
        return cls(
            sha256(ascii([claims.get(name) for name in ("iss", "sub", "iat", "nonce")]).encode()),
            str(claims.get("sub")),
            str(claims.get("email") or ""),
            datetime.fromtimestamp(float(str(claims.get("iat", 0))), UTC),
            None if verified is None else _is_true(verified),
        )


@dataclass
class _Remembered:
    """The sign-ins that have ended, and those whose address the provider has confirmed: when each began, by id."""

    ended: dict[str, datetime] = field(default_factory=dict)
    confirmed: dict[str, datetime] = field(default_factory=dict)


def _is_true(claim: object) -> bool:
    return str(claim).lower() in ("true", "1")


def _remembered(db: Database) -> _Remembered:
    with db.read() as session:
        return marker(session, _MARKER, _Remembered)


def _unexpired(logins: dict[str, datetime]) -> dict[str, datetime]:
    return {key: issued for key, issued in logins.items() if now() - issued < _LIFETIME}


def _remember(db: Database, login: Login, *, has_ended: bool) -> None:
    with db.write() as session:
        stored = marker(session, _MARKER, _Remembered)
        logins = stored.ended if has_ended else stored.confirmed
        logins[login.id] = login.issued
        set_marker(session, _MARKER, _Remembered(_unexpired(stored.ended), _unexpired(stored.confirmed)))


def end(db: Database, login: Login) -> None:
    """Records a sign-out for every tab, since Streamlit signs out only the one that asked."""
    _remember(db, login, has_ended=True)


def is_current(db: Database, login: Login) -> bool:
    return now() - login.issued < _LIFETIME and login.id not in _remembered(db).ended and not _is_cut_off(db, login)


def _is_cut_off(db: Database, login: Login) -> bool:
    """A lost laptop's browser could otherwise make itself a new token. One who is removed now is told that instead."""
    with db.read() as session:
        teammate = session.get(Teammate, login.email.lower())
        if not teammate or not teammate.cut_off_at or is_removed(session, teammate.address):
            return False
    return login.issued < teammate.cut_off_at and login.id != teammate.spared_login


def is_verified(db: Database, login: Login, metadata_url: str, access_token: str) -> bool:
    """Okta says so only at its userinfo address. The answer is kept, since the access token soon expires."""
    if login.verified is not None:
        return login.verified
    if login.id in _remembered(db).confirmed:
        return True
    if not access_token or not login.email:
        return False
    try:
        with client(_TIMEOUT_SECONDS) as http:
            address = http.get(metadata_url).raise_for_status().json().get("userinfo_endpoint")
            if not address:
                return False
            user = http.get(address, auth=Bearer(address, access_token)).raise_for_status().json()
    except (httpx.HTTPError, ValueError):
        raise SkilldeskError(
            "The sign-in provider did not say whether this address is verified. Sign out and try again."
        ) from None
    is_same_person = user.get("sub") == login.subject and user.get("email") == login.email
    if not is_same_person or not _is_true(user.get("email_verified")):
        return False
    _remember(db, login, has_ended=False)
    return True
