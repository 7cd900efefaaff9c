"""Checking the names of skills, and making the slugs that their files are named by."""

import re
import unicodedata
import zlib
from collections.abc import Container

from skilldesk.errors import SkilldeskError
from skilldesk.text.display import normalised

# In characters, by the Agent Skills specification.
_LONGEST_SLUG = 64
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def is_slug(name: str) -> bool:
    return len(name) <= _LONGEST_SLUG and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) is not None


def slugify(*choices: str) -> str:
    """Makes a name that the Agent Skills specification allows, from the first choice with letters to give."""
    for choice in choices:
        plain = "".join(map(_romanised, normalised("NFKC", choice[:1000])))
        slug = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:_LONGEST_SLUG].strip("-")
        if slug:
            return f"{slug}-skill" if _WINDOWS_DEVICES.fullmatch(slug) else slug
    return "skill"


def _romanised(character: str) -> str:
    if character.isascii() or unicodedata.category(character)[0] not in "LMN":
        return character
    # The client makes no slugs, and does without it.
    from anyascii import anyascii

    spelt = re.sub(r"\W", "", anyascii(character))
    # Chinese has no spaces, and its syllables read better apart.
    return f" {spelt} " if unicodedata.name(character, "").startswith("CJK") else spelt


def is_in_another_script(name: str) -> bool:
    """Whether it is words alone, with letters that a slug could only approximate."""
    is_words = all(unicodedata.category(c)[0] in "LMN" or c in " -_" for c in name)
    has_other_letters = any(c.isalpha() and "LATIN" not in unicodedata.name(c, "") for c in name)
    return is_words and has_other_letters and len(name) <= _LONGEST_SLUG


def windows_problem(path: str) -> str:
    """Says why Windows cannot create this relative path, or returns ''."""
    for part in path.split("/"):
        if forbidden := re.search(r'[<>:"|?*]', part):
            return f"it holds {forbidden[0]}"
        if part.endswith((".", " ")):
            return "a name ends in a dot or a space"
        device = part.partition(".")[0].rstrip().lower()
        if _WINDOWS_DEVICES.fullmatch(device):
            return f"{device} is the name of a device"
    return ""


def free_slug(name: str, taken: Container[str]) -> str:
    slug = base = slugify(name)
    number = 1
    while slug in taken:
        number += 1
        # Many names may share one slug, and counting through them all would take quadratic time.
        suffix = number if number < 10 else f"{zlib.crc32(f'{name} {number}'.encode()):08x}"
        slug = f"{base[:55].rstrip('-')}-{suffix}"
    return slug


def checked_name(name: str) -> str:
    if not name.strip() or len(name) > 200 or not name.isprintable():
        raise SkilldeskError(f"The name {name[:60]!r} must be 1 to 200 printable characters.")
    return name.strip()
