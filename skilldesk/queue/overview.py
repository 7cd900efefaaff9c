"""What a curator reads first about a candidate, on its card and in `show`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skilldesk.queue.details import CandidateDetails
from skilldesk.skills import frontmatter
from skilldesk.skills.facts import PRESUPPOSED, FactKind, SkillFact, of_kinds
from skilldesk.skills.files import File, main_of
from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.display import counted, one_line
from skilldesk.text.secrets import masked

_OPENING_CHARACTERS = 320
# So much is masked before it is cut, so that no secret is cut short of being recognised.
_MASKED_CHARACTERS = 4000
_NOUNS = {FactKind.PAID_SERVICE: " (paid)", FactKind.MCP_SERVER: " (MCP server)"}
_FREQUENCIES = {FactKind.DAILY_WORK: "daily work", FactKind.SET_UP: "one-off set-up"}


class Point(NamedTuple):
    """A few words, and the place that shows them."""

    text: str
    file: str
    line: int
    # True where an update adds it.
    is_new: bool = False


@dataclass(frozen=True)
class Overview:
    # The model's summary, or '' if no model has read it.
    adds: str
    # The alarms and warnings. Those of an update are the ones that it adds.
    risks: list[Finding]
    # A sentence on all that the checks found.
    checks: str
    # By the label of their row. No list is empty.
    points: dict[str, list[Point]]
    opening: str


def overview_of(details: CandidateDetails, files: Sequence[File]) -> Overview:
    facts = details.facts
    new = details.new_findings
    grants = [finding for finding in details.findings if finding.is_grant]
    points = {
        "Grants itself": [Point(_in_words(grant), grant.file, grant.line, grant in new) for grant in grants],
        "Can change": _points(facts, FactKind.CHANGES),
        "Can expose": _points(facts, FactKind.EXPOSES),
        "Presupposes": _points(facts, *PRESUPPOSED),
        "Is for": _points(facts, FactKind.PRODUCT, *_FREQUENCIES),
    }
    verdict = details.model_verdict
    return Overview(
        adds=verdict.details.summary if verdict else "",
        risks=details.risks,
        checks=_checks(details),
        points={label: row for label, row in points.items() if row},
        opening=_opening(main_of(files, details.candidate.kind)) if files else "",
    )


def _in_words(grant: Finding) -> str:
    text = grant.evidence if grant.rule == "tool-grant" else f"{grant.rule}: {grant.evidence.removeprefix('hooks: ')}"
    return one_line(text, 120)


def _points(facts: Sequence[SkillFact], *kinds: FactKind) -> list[Point]:
    return [Point(fact_in_words(fact), fact.file, fact.line) for fact in of_kinds(facts, *kinds)]


def fact_in_words(fact: SkillFact) -> str:
    if fact.kind in _FREQUENCIES:
        return _FREQUENCIES[fact.kind]
    name = fact.text.removesuffix(" server").removesuffix(" MCP") if fact.kind == FactKind.MCP_SERVER else fact.text
    return f"{name}{_NOUNS.get(fact.kind, '')} {' and '.join(fact.versions)}".strip()


def _checks(details: CandidateDetails) -> str:
    findings = [finding for finding in details.findings if not finding.is_grant]
    notes = [finding for finding in findings if finding.severity == Severity.INFO]
    known = len(findings) - len(notes) - len(details.risks)
    if known:
        words = f"It shares {counted(known, 'alarm or warning', 'alarms or warnings')} with the admitted version."
    elif details.risks:
        words = ""
    else:
        words = "The checks for hidden text, secrets, downloads and orders to the agent raised no alarm or warning."
    if notes:
        words += f" Notes: {', '.join(dict.fromkeys(note.rule for note in notes))}."
    return words.strip()


def _opening(main: File) -> str:
    """Returns the start of the body, without its title."""
    body = masked(frontmatter.parse(main.data).body[:_MASKED_CHARACTERS]).strip()
    if body.startswith("# "):
        body = body.partition("\n")[2]
    return one_line(body, _OPENING_CHARACTERS)
