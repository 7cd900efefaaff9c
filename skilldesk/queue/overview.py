"""What a curator reads first about a candidate, on its card and in `show`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skilldesk.queue.details import CandidateDetails
from skilldesk.skills import frontmatter
from skilldesk.skills.facts import PRESUPPOSED, FactKind, SkillFact, of_kinds
from skilldesk.skills.files import File, main_of
from skilldesk.skills.findings import Finding
from skilldesk.text.display import counted, one_line
from skilldesk.text.secrets import masked

_OPENING_CHARACTERS = 320
# So much is masked before it is cut, so that no secret is cut short of being recognised.
_MASKED_CHARACTERS = 4000
_UNKNOWN = "Without a model, only the versions, needs and effects that it states outright are found."
_NOT_PROSE = re.compile(r"^(?:#.*|(```|~~~)(?s:.*?)(?:^\1.*|\Z))|<!--(?s:.*?)(?:-->|\Z)", re.MULTILINE)
_HOOK_EVENT = re.compile(r'"([A-Z]\w+)": \[')
_HOOK_COMMAND = re.compile(r'"command": "((?:[^"\\]|\\.)*)')
_NOUNS = {FactKind.PAID_SERVICE: " (paid)", FactKind.PROGRAM: " (program)", FactKind.MCP_SERVER: " (MCP server)"}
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
    # The alarms and warnings, in groups that share a reason. Those of an update are the ones that it adds.
    risks: list[list[Finding]]
    # A sentence on what the risks leave unsaid, or ''.
    checks: str
    # By the label of their row. No list is empty.
    points: dict[str, list[Point]]
    # What the points cannot be trusted to say, if no model gave them.
    unknown: str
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
    # These say more than "no warning" would.
    has_more = points["Can expose"] or any(point.is_new for point in points["Grants itself"])
    return Overview(
        adds=verdict.details.summary if verdict else "",
        risks=folded(details.risks),
        checks=_checks(details, is_clear=not (has_more or details.risks)),
        unknown="" if verdict and verdict.details.facts else _UNKNOWN,
        points={label: row for label, row in points.items() if row},
        opening=_opening(main_of(files, details.candidate.kind)) if files else "",
    )


def folded(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups those that are said for one reason, in their order."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.severity, finding.why].append(finding)
    return list(groups.values())


def _in_words(grant: Finding) -> str:
    if grant.rule == "tool-grant":
        return grant.evidence
    if grant.rule == "hooks" and (commands := _HOOK_COMMAND.findall(grant.evidence)):
        return f"hooks on {', '.join(_HOOK_EVENT.findall(grant.evidence))} that run {' and '.join(commands)}"
    return f"{grant.rule}: {grant.evidence.removeprefix('hooks: ')}"


def _points(facts: Sequence[SkillFact], *kinds: FactKind) -> list[Point]:
    return [Point(fact_in_words(fact), fact.file, fact.line) for fact in of_kinds(facts, *kinds)]


def fact_in_words(fact: SkillFact) -> str:
    if fact.kind in _FREQUENCIES:
        return _FREQUENCIES[fact.kind]
    name = fact.text.removesuffix(" server").removesuffix(" MCP") if fact.kind == FactKind.MCP_SERVER else fact.text
    return f"{name}{_NOUNS.get(fact.kind, '')} {' and '.join(fact.versions)}".strip()


def _checks(details: CandidateDetails, *, is_clear: bool) -> str:
    known = len([finding for finding in details.findings if finding.is_risk]) - len(details.risks)
    if known:
        return f"It shares {counted(known, 'alarm or warning', 'alarms or warnings')} with the admitted version."
    if is_clear:
        return "The checks for hidden text, secrets, downloads and orders to the agent raised no alarm or warning."
    return ""


def _opening(main: File) -> str:
    """Returns the body's first paragraph of prose."""
    body = masked(frontmatter.parse(main.data).body[:_MASKED_CHARACTERS]).replace("\r", "")
    return one_line(_NOT_PROSE.sub("", body).strip().partition("\n\n")[0], _OPENING_CHARACTERS)
