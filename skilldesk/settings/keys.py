"""Keys, which are read from the environment."""

import os

from skilldesk.errors import SkilldeskError
from skilldesk.network.origins import is_clear_text, origin_of


def secret(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        # An HTTP library would otherwise quote the key in its own error.
        raise SkilldeskError(f"{name} holds a line break or other character that no key has. Set it again.")
    return value


def tokens_origin() -> str:
    """The server that a person has said SKILLDESK_TOKEN is for, or ''. Naming an http:// one allows clear text."""
    return origin_of(os.environ.get("SKILLDESK_TOKEN_URL", "").strip())


def token_for_setting(url: str) -> str:
    """SKILLDESK_TOKEN, if it may go to the server that a setting names."""
    is_allowed = tokens_origin() == origin_of(url) if tokens_origin() else not is_clear_text(url)
    return secret("SKILLDESK_TOKEN") if is_allowed else ""
