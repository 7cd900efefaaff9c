"""One file of an export, known by its hash before its bytes are read."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic_core import to_json

from skilldesk.skills.files import sha256
from skilldesk.text.display import Json


@dataclass(frozen=True, slots=True)
class Listed:
    """Its bytes are here, or are the zip of a revision or of other files, or else are stored under its hash."""

    sha256: str
    mode: str = "644"
    data: bytes | None = None
    zip_of: str = ""
    members: Mapping[str, "Listed"] | None = None


def made(data: bytes) -> Listed:
    return Listed(sha256(data), data=data)


def as_json(value: Json) -> Listed:
    return made(to_json(value, indent=2) + b"\n")
