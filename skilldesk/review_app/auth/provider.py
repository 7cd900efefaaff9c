"""Turns the [signin] settings into what Streamlit needs to reach an OpenID Connect provider."""

from typing import Any

from skilldesk.errors import SkilldeskError
from skilldesk.review_app.auth.secret_link import home_secret
from skilldesk.settings.keys import secret
from skilldesk.skills.files import sha256
from skilldesk.store.desk import Desk


def sign_in_secrets(desk: Desk) -> dict[str, Any]:
    """Returns nothing if sign-in is not set up. Half of a set-up is refused, so that it never leaves the app open."""
    signin = desk.settings.signin
    if not any(signin.model_dump().values()):
        return {}
    client_secret = secret("SKILLDESK_CLIENT_SECRET")
    needed = {
        "signin.metadata_url": signin.metadata_url,
        "signin.client_id": signin.client_id,
        "signin.reviewers": signin.reviewers,
        "app.url": desk.settings.app.url,
        "SKILLDESK_CLIENT_SECRET": client_secret,
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise SkilldeskError(f"Sign-in also needs {' and '.join(missing)}. See docs/team.md.")
    # Another provider, client or client secret signs everyone out; another list of reviewers does not.
    identity = [home_secret(desk.home), needed | {"signin.reviewers": ""}]
    auth = {
        "redirect_uri": f"{desk.settings.app.url}/oauth2callback",
        "cookie_secret": sha256(ascii(identity).encode()),
        # For a provider that tells whether an address is verified only when asked.
        "expose_tokens": "access",
        "client_id": signin.client_id,
        "client_secret": client_secret,
        "server_metadata_url": signin.metadata_url,
    }
    return {"auth": auth}
