"""Naming a licence from its text."""

import re

FILE_NAME = re.compile(r"(?:un)?licen[cs]e(?:[-_.][\w.-]{1,20})?|copying(?:\.\w{1,8})?", re.IGNORECASE)
LARGEST_FILE = 256 * 1024

# In order: licences quote each other, so the more particular wording comes first.
_WORDINGS = {
    "Commons Clause": ("commons clause",),
    "BUSL-1.1": ("business source license",),
    "FSL": ("functional source license",),
    "PolyForm": ("polyform",),
    "CC-BY-NC": ("attribution-noncommercial",),
    "CC-BY-ND": ("attribution-noderivatives",),
    "Apache-2.0": ("apache license", "version 2.0"),
    "MIT": ("permission is hereby granted, free of charge",),
    "MPL-2.0": ("mozilla public license",),
    "AGPL-3.0": ("gnu affero general public license version 3,",),
    "LGPL": ("gnu lesser general public license version",),
    "GPL": ("gnu general public license",),
    "BSD": ("redistribution and use in source and binary forms",),
    "ISC": ("permission to use, copy, modify, and",),
    "Unlicense": ("free and unencumbered software",),
    "CC0-1.0": ("cc0 1.0",),
    "CC-BY-SA": ("attribution-sharealike",),
    "CC-BY": ("creative commons attribution",),
    "Proprietary": ("all rights reserved",),
}
_RESTRICTIVE = re.compile(
    r"proprietary|all rights reserved|non-?commercial|by[- ]n[cd]\b|busl|\bfsl|polyform|commons clause|agpl|unlicensed",
    re.IGNORECASE,
)


def identify(text: str) -> str:
    words = " ".join(text[:4000].lower().split())
    return next((name for name, marks in _WORDINGS.items() if all(m in words for m in marks)), "Unrecognised")


def is_restrictive(licence: str) -> bool:
    return _RESTRICTIVE.search(licence) is not None
