"""What can be said about a skill that was seen: a finding in it, or why it was skipped."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    """Gravest first."""

    ALARM = "alarm"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    file: str
    line: int = 1
    evidence: str = ""
    why: str = ""
    # True for a warning of the second reading, which goes by meaning and may misread.
    is_guess: bool = False


@dataclass(frozen=True)
class Skipped:
    source: str
    path: str
    reason: str


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Repeats are dropped."""
    return sorted(dict.fromkeys(findings), key=lambda f: (list(Severity).index(f.severity), f.file, f.line, f.rule))


def alarms_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == Severity.ALARM]
