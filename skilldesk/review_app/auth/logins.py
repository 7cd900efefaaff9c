"""What a sign-in's claims amount to: a verified address, for a week, until the person signs out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import httpx

from skilldesk.errors import SkilldeskError
from skilldesk.network.clients import Bearer, client
from skilldesk.skills.files import sha256
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.tables import now

_LASTS = timedelta(days=7)
_MARKER = "logins"
_SECONDS = 10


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
        said = claims.get("email_verified", claims.get("xms_edov"))
        return cls(
            sha256(ascii([claims.get(name) for name in ("iss", "sub", "iat", "nonce")]).encode()),
            str(claims.get("sub")),
            str(claims.get("email") or ""),
            datetime.fromtimestamp(float(str(claims.get("iat", 0))), UTC),
            None if said is None else _is_true(said),
        )


@dataclass
class _Known:
    """Each sign-in's time of issue, by its id."""

    ended: dict[str, datetime] = field(default_factory=dict)
    confirmed: dict[str, datetime] = field(default_factory=dict)


def _is_true(claim: object) -> bool:
    return str(claim).lower() in ("true", "1")


def _known(db: Database) -> _Known:
    with db.read() as session:
        return marker(session, _MARKER, _Known)


def _remember(db: Database, login: Login, *, has_ended: bool) -> None:
    with db.write() as session:
        known = marker(session, _MARKER, _Known)
        (known.ended if has_ended else known.confirmed)[login.id] = login.issued
        current = (
            {key: issued for key, issued in logins.items() if now() - issued < _LASTS}
            for logins in (known.ended, known.confirmed)
        )
        set_marker(session, _MARKER, _Known(*current))


def end(db: Database, login: Login) -> None:
    """Recorded here, since Streamlit signs out only the tab that asked."""
    _remember(db, login, has_ended=True)


def is_current(db: Database, login: Login) -> bool:
    return now() - login.issued < _LASTS and login.id not in _known(db).ended


def is_verified(db: Database, login: Login, metadata_url: str, access_token: str) -> bool:
    """Okta says so only at its userinfo address. The answer is kept, since the access token soon expires."""
    if login.verified is not None:
        return login.verified
    if login.id in _known(db).confirmed:
        return True
    if not access_token or not login.email:
        return False
    try:
        with client(_SECONDS) as http:
            address = http.get(metadata_url).raise_for_status().json().get("userinfo_endpoint")
            if not address:
                return False
            said = http.get(address, auth=Bearer(address, access_token)).raise_for_status().json()
    except (httpx.HTTPError, ValueError):
        raise SkilldeskError(
            "The sign-in provider did not say whether this address is verified. Sign out and try again."
        ) from None
    if (said.get("sub"), said.get("email")) != (login.subject, login.email) or not _is_true(said.get("email_verified")):
        return False
    _remember(db, login, has_ended=False)
    return True
