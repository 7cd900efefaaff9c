"""Naming a licence from its text."""

import re

from skilldesk.skills.files import File
from skilldesk.text.display import one_line

FILE_NAME = re.compile(r"(?:un)?licen[cs]e(?:[-_.][\w.-]{1,20})?|copying(?:\.\w{1,8})?", re.IGNORECASE)
LARGEST_FILE_BYTES = 256 * 1024
UNRECOGNISED = "Unrecognised"

# In order: licences quote each other, so the more particular wording comes first. A note on a permissive licence's
# scope may name the Business Source License, so at first only its title or its own terms count.
_WORDINGS = (
    ("Commons Clause", "commons clause"),
    ("BUSL-1.1", "^.{0,30}business source license|the licensor hereby grants you the right to copy, modify"),
    ("FSL", "functional source license"),
    ("PolyForm", "polyform"),
    ("CC-BY-NC", "attribution-noncommercial"),
    ("CC-BY-ND", "attribution-noderivatives"),
    ("Apache-2.0", "apache license.*terms and conditions for use, reproduction"),
    ("MIT", "permission is hereby granted, free of charge"),
    ("BUSL-1.1", "business source license"),
    ("Apache-2.0", r"apache license.*version 2\.0"),
    ("MPL-2.0", "mozilla public license"),
    ("AGPL-3.0", "gnu affero general public license version 3,"),
    ("LGPL", "gnu lesser general public license version"),
    ("GPL", "gnu general public license"),
    ("BSD", "redistribution and use in source and binary forms"),
    ("ISC", "permission to use, copy, modify, and"),
    ("Unlicense", "free and unencumbered software"),
    ("CC0-1.0", r"cc0 1\.0"),
    ("CC-BY-SA", "attribution-sharealike"),
    ("CC-BY", "creative commons attribution"),
    ("Proprietary", "all rights reserved"),
)
# A heading or a label, and the few lines after it.
_IN_README = re.compile(r"^(?:#+ |\*\*)\W{0,4}licen[cs](?:e|ing)\b((?:(?!\n#).){0,300})", re.I | re.M | re.S)
_SHORT_NAME = re.compile(
    r"\b(?:MIT|ISC|Unlicense|Proprietary|Apache(?:[- ]|,? License,? (?:Version )?)v?2\.0|CC0"
    r"|CC[- ]BY(?:[- ](?:NC|ND|SA))*|(?:BSD|MPL|[AL]?GPL|BUSL|FSL)(?:-\d[\w.-]*\w)?)\b"
)
_RESTRICTIVE = re.compile(
    r"proprietary|all rights reserved|non-?commercial|by[- ]n[cd]\b|busl|\bfsl|polyform|commons clause|agpl|unlicensed",
    re.IGNORECASE,
)

_NAMED_FOR_NO_CHANGES = re.compile(r"proprietary|all rights reserved|\bnd\b|no.?deriv|unlicensed|polyform.strict", re.I)
_SAYS_NO_CHANGES = re.compile(
    r"no ?derivatives|polyform strict|\b(?:may|shall|must) not\b[^.]{0,600}\b(?:modify|derivative works?)\b", re.I
)


def name_of(declared: str, file: File | None, *, is_own_file: bool) -> str:
    """The nearest statement counts: the skill's own file, then its front matter, then a file above it."""
    short = one_line(declared, 80)
    if not file:
        return short
    identified = _identify(file.text)
    if is_own_file:
        file_counts = identified != UNRECOGNISED
    else:
        # Such as "See LICENSE".
        file_counts = "licen" in declared.lower() and not is_restrictive(declared)
    return identified if file_counts else short or identified


def _identify(text: str) -> str:
    words = " ".join(text[:4000].lower().split())
    return next((name for name, wording in _WORDINGS if re.search(wording, words)), UNRECOGNISED)


def in_readme(text: str) -> str:
    """Returns any restriction under a heading for the licence, or else the first licence that is named there."""
    section = _IN_README.search(text)
    if not section:
        return ""
    if restriction := _RESTRICTIVE.search(section[1]):
        return restriction[0]
    named = _SHORT_NAME.search(section[1])
    if not named:
        return ""
    return "Apache-2.0" if named[0].startswith("Apache") else named[0]


def is_restrictive(licence: str) -> bool:
    return _RESTRICTIVE.search(licence) is not None


def forbids_changes(licence: str, text: str) -> bool:
    """The text is read only where the name leaves it open, since free licences say "may not modify" of other things."""
    if _NAMED_FOR_NO_CHANGES.search(licence):
        return True
    return licence in (UNRECOGNISED, "CC-BY-NC", "PolyForm") and bool(_SAYS_NO_CHANGES.search(" ".join(text.split())))
