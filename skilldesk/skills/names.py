"""A skill's name is neither an identity nor a path; slugs are what files are named by."""

import re
import unicodedata
import zlib
from collections.abc import Container

from anyascii import anyascii

from skilldesk.errors import SkilldeskError
from skilldesk.text.display import normalised

_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def is_slug(name: str) -> bool:
    return len(name) <= 64 and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) is not None


def slugify(*choices: str) -> str:
    """A name that the Agent Skills specification allows, from the first choice with letters to give."""
    for choice in choices:
        plain = "".join(map(_romanised, normalised("NFKC", choice[:1000])))
        if slug := "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:64].strip("-"):
            return f"{slug}-skill" if _WINDOWS_DEVICES.fullmatch(slug) else slug
    return "skill"


def _romanised(character: str) -> str:
    if character.isascii() or unicodedata.category(character)[0] not in "LMN":
        return character
    spelt = re.sub(r"\W", "", anyascii(character))
    # Chinese has no spaces, and its syllables read better apart.
    return f" {spelt} " if unicodedata.name(character, "").startswith("CJK") else spelt


def is_in_another_script(name: str) -> bool:
    """Whether it is words alone, with letters that a slug could only approximate."""
    is_words = all(unicodedata.category(c)[0] in "LMN" or c in " -_" for c in name)
    return is_words and len(name) <= 64 and any(c.isalpha() and "LATIN" not in unicodedata.name(c, "") for c in name)


def windows_problem(path: str) -> str:
    """Why Windows cannot create this relative path, or ''."""
    for part in path.split("/"):
        if forbidden := re.search(r'[<>:"|?*]', part):
            return f"it holds {forbidden[0]}"
        if part.endswith((".", " ")):
            return "a name ends in a dot or a space"
        if _WINDOWS_DEVICES.fullmatch(device := part.partition(".")[0].rstrip().lower()):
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
