"""A check's report in SARIF 2.1.0, which code hosts show beside the lines."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from skilldesk.judge.check.run import CheckReport
from skilldesk.judge.rules.rulebook import rulebook
from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.display import Json, one_line

_LEVELS = {Severity.ALARM: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_OWN_RULES = {
    "unreadable": "A crawl would skip it.",
    "collision": "An entry in the team's register has the same name, content or purpose.",
}


def _findings(report: CheckReport) -> Iterator[tuple[str, Finding]]:
    """Yields everything that the report holds as a finding, with its path."""
    for skip in report.skipped:
        yield skip.path, Finding("unreadable", Severity.ALARM, skip.path, why=f"A crawl would skip it: {skip.reason}.")
    for skill in report.skills:
        for finding in skill.findings:
            yield skill.places[finding.file], finding
        for row in skill.collisions:
            why = f"It collides with {row.entry} in the register, by its {row.by}."
            yield skill.path, Finding("collision", Severity.INFO, skill.path, why=why)


def _escaped(text: str) -> str:
    """Escapes square brackets, which SARIF reads as a link, and braces, which it reads as a placeholder."""
    return re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(text, 1000)).replace("{", "{{").replace("}", "}}")


def as_sarif(report: CheckReport) -> Json:
    findings = list(_findings(report))
    reasons = {name: rule.why for name, rule in rulebook().items()} | _OWN_RULES
    rules: Json = [
        {"id": rule, "shortDescription": {"text": reasons.get(rule, rule)}}
        for rule in sorted({finding.rule for _, finding in findings})
    ]
    results: Json = [
        {
            "ruleId": finding.rule,
            "level": _LEVELS[finding.severity],
            "message": {"text": _escaped(f"{finding.why} {finding.evidence}")},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(path, errors="replace"), "uriBaseId": "ROOT"},
                        "region": {"startLine": max(1, finding.line)},
                    }
                }
            ],
        }
        for path, finding in findings
    ]
    run: Json = {
        "tool": {"driver": {"name": "skilldesk", "version": version("skilldesk"), "rules": rules}},
        "originalUriBaseIds": {"ROOT": {"uri": report.root.as_uri().rstrip("/") + "/"}},
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
