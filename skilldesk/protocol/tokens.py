"""A person's token, and the signed notice that tells their laptop that it has ended."""

import secrets
from typing import Literal

from pydantic import BaseModel

from skilldesk.protocol.signature import is_signed_by, signed
from skilldesk.skills.files import sha256

# By this a laptop, and a scanner of secrets, can tell one from the server's shared token.
PERSONAL_PREFIX = "skilldesk_"


def new_token() -> str:
    return PERSONAL_PREFIX + secrets.token_hex(24)


def token_hash(token: str) -> str:
    """A token is too long to guess, so its hash need not be slow."""
    return sha256(token.encode())


class RemovalNotice(BaseModel):
    """It names the token, so that it cannot be played to anyone else's laptop, or to one that has a new token."""

    kind: Literal["removal"] = "removal"
    detail: str
    token_sha256: str

    def signed_with(self, secret: str) -> bytes:
        return signed(self.model_dump_json().encode(), secret)


def removal_in(body: bytes, key: str, token: str) -> str:
    """Return what a server's refusal says, if it is a notice for this token that the register's key has signed."""
    if not is_signed_by(body, key):
        return ""
    try:
        notice = RemovalNotice.model_validate_json(body)
    except ValueError:
        return ""
    return notice.detail if notice.token_sha256 == token_hash(token) else ""
