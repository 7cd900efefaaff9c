"""A skill's name is neither an identity nor a path; slugs are what files are named by."""

import re
import unicodedata
import zlib
from collections.abc import Container

from skilldesk.errors import SkilldeskError
from skilldesk.skills.text import normalised

_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def is_slug(name: str) -> bool:
    return len(name) <= 64 and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) is not None


def slugify(*choices: str) -> str:
    """A name that the Agent Skills specification allows, from the first choice with letters to give."""
    for choice in choices:
        plain = "".join(c for c in normalised("NFKD", choice) if not unicodedata.combining(c))
        if slug := "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:64].strip("-"):
            return f"{slug}-skill" if _WINDOWS_DEVICES.fullmatch(slug) else slug
    return "skill"


def free_slug(name: str, taken: Container[str]) -> str:
    slug = base = slugify(name)
    number = 1
    while slug in taken:
        number += 1
        # Every name in another script has one slug, and counting through them all would take quadratic time.
        suffix = number if number < 10 else f"{zlib.crc32(f'{name} {number}'.encode()):08x}"
        slug = f"{base[:55].rstrip('-')}-{suffix}"
    return slug


def checked_name(name: str) -> str:
    if not name.strip() or len(name) > 200 or not name.isprintable():
        raise SkilldeskError(f"The name {name[:60]!r} must be 1 to 200 printable characters.")
    return name.strip()
