"""What can be said about a skill that was seen: a finding in it, or why it was skipped."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

_GRANT_RULES = ("tool-grant", "hooks", "load-time-command", "mcp-server", "mod")
_TOKEN_COST_RULE = "token-cost"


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

    @property
    def is_grant(self) -> bool:
        """Whether it is something that the skill grants itself, which is shown as a fact."""
        return self.rule in _GRANT_RULES

    @property
    def is_risk(self) -> bool:
        return self.severity != Severity.INFO and not self.is_grant

    @property
    def is_note(self) -> bool:
        return self.severity == Severity.INFO and not self.is_grant

    @property
    def label(self) -> str:
        """What a person is told that it is."""
        if self.is_grant:
            return "grant"
        return "note" if self.is_note else self.severity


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


def new_findings(before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """A finding that has only moved to another line is not new, nor is a count of tokens that has shifted."""

    def essence(finding: Finding) -> tuple[str, ...]:
        evidence = "" if finding.rule == _TOKEN_COST_RULE else finding.evidence
        return finding.rule, finding.severity, finding.file, evidence

    # Counted, since two secrets look alike once they are masked.
    known = Counter(map(essence, before))
    new = []
    for finding in after:
        known[essence(finding)] -= 1
        if known[essence(finding)] < 0:
            new.append(finding)
    return new
