"""One row of what `doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "note", "repaired", "failed"]
    detail: str
    fix: str = ""
