"""register.json's signature. It is the file's first member, so that no copy or kill can part the two."""

import re
from base64 import b64decode, b64encode

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from skilldesk.errors import SkilldeskError

_SCHEME = "ed25519:"
_KEY = re.compile(rf"{_SCHEME}[0-9a-f]{{64}}")
_OPENING = re.compile(rb'\{\n  "signature": "([A-Za-z0-9+/]{86}==)",')


def new_secret() -> str:
    return Ed25519PrivateKey.generate().private_bytes_raw().hex()


def public_key(secret: str) -> str:
    return _SCHEME + Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret)).public_key().public_bytes_raw().hex()


def checked_key(typed: str) -> str:
    key = _SCHEME + typed.strip().lower().removeprefix(_SCHEME)
    if not _KEY.fullmatch(key):
        raise SkilldeskError(f"That is not a key. Give what `skilldesk key` prints: {_SCHEME} and 64 hex digits.")
    return key


def signed(document: bytes, secret: str) -> bytes:
    """Return the JSON object with a signature of its bytes put first."""
    signature = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret)).sign(document)
    return b'{\n  "signature": "' + b64encode(signature) + b'",' + document[1:]


def is_signed_by(data: bytes, key: str) -> bool:
    opening = _OPENING.match(data)
    if not opening or not _KEY.fullmatch(key):
        return False
    verifier = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.removeprefix(_SCHEME)))
    try:
        verifier.verify(b64decode(opening[1]), b"{" + data[opening.end() :])
    except InvalidSignature:
        return False
    return True
