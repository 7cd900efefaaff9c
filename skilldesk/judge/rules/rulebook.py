"""The rules, each one record in data/, and the findings that they give."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.display import one_line
from skilldesk.text.secrets import masked

DATA = Path(__file__).with_name("data")
# A skill's body, or a table of its files. tests/judge/test_rules.py names the other keys that a table may have.
Example = str | dict[str, str]


@dataclass(frozen=True)
class Wording:
    """Patterns over lower-case text, which are tried only near one of the triggers."""

    triggers: tuple[str, ...]
    commands: tuple[str, ...] = ()
    # Here a space stands for any white space and emphasis, and a match that "never" precedes does not count.
    prose: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rule:
    severity: Severity
    why: str
    # Examples that give the finding, that give nothing of it, and that give it with a lower severity.
    must: tuple[Example, ...]
    must_not: tuple[Example, ...]
    milder: tuple[Example, ...] = ()
    # Code finds what has none.
    wordings: tuple[Wording, ...] = ()


@cache
def rulebook() -> dict[str, Rule]:
    text = "".join((DATA / f"{name}.toml").read_text("utf-8") for name in ("risks", "capabilities", "upkeep"))
    return TypeAdapter(dict[str, Rule]).validate_python(tomllib.loads(text))


def with_terms(pattern: str) -> str:
    return re.sub("%([A-Z_]+)%", lambda term: with_terms(_terms()[term[1]]), pattern)


@cache
def _terms() -> dict[str, str]:
    return tomllib.loads((DATA / "terms.toml").read_text("utf-8"))


def found(rule: str, file: str, line: int = 1, evidence: str = "", *, is_mild: bool = False) -> Finding:
    """Returns a finding with its rule's severity, or as a note where this instance is mild."""
    record = rulebook()[rule]
    return Finding(rule, Severity.INFO if is_mild else record.severity, file, line, evidence, record.why)


def fit_to_show(finding: Finding) -> Finding:
    return replace(finding, evidence=one_line(masked(finding.evidence[:2000]), 300))
