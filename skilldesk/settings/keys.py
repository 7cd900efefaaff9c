"""Keys, which are read from the environment and never stored."""

import os

from skilldesk.errors import SkilldeskError


def secret(name: str) -> str:
    """A key from the environment, the only place where keys are kept."""
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        # An HTTP library would otherwise quote the key in its own error.
        raise SkilldeskError(f"{name} holds a line break or other character that no key has. Set it again.")
    return value
