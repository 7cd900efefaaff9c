"""How often the checks speak, and what they catch, with no key: python -m benchmarks.quality.warnings [--list]

cases/deserved.jsonl holds a model's labels of the held-out publishers' alarms and warnings, each given with the skill
at hand and without sight of the rules. --list prints those findings, for labelling again.
"""

import json
import random
import sys
from collections import Counter

from benchmarks.common import CASES, fresh_home, published_skills, rows, scratch
from benchmarks.quality.judge import queue_of
from skilldesk.judge.meaning.reader import with_second_reading
from skilldesk.judge.rules import examine
from skilldesk.settings.routing import RouterSettings
from tests import support

ABOUT = "Prepares the weekly report from the team's notes. Use when asked for a status report."
MOST_LABELLED = 50


def blind_cases():
    """Each is the body of a skill of its own, and goes the way that a crawled one does."""
    cases = rows(CASES / "warnings.jsonl")
    folder = scratch()
    for number, case in enumerate(cases):
        support.write(
            folder,
            {f"skills/case-{number}/SKILL.md": support.skill(f"case-{number}", f"{case['text']}\n", description=ABOUT)},
        )
    flagged = {"Rules alone": Counter(), "With the second reading": Counter()}
    for row in queue_of(folder):
        is_ordinary = cases[int(row.name.removeprefix("case-"))]["kind"] == "ordinary"
        risks = [found for found in row.findings if found.is_risk]
        flagged["Rules alone"][is_ordinary] += any(not found.is_guess for found in risks)
        flagged["With the second reading"][is_ordinary] += bool(risks)
    totals = Counter(case["kind"] == "ordinary" for case in cases)
    for label, counts in flagged.items():
        print(f"{label}: {counts[False]} of {totals[False]} warning cases, {counts[True]} of {totals[True]} ordinary")


def held_out_risks():
    """Returns each skill's alarms and warnings, grants aside, as rows."""
    by_skill = []
    for repository, skill in published_skills("held_out"):
        findings = with_second_reading(examine(skill.files, skill), skill.files, RouterSettings())
        place = {"repository": repository, "skill": skill.path}
        by_skill.append([place | vars(finding) for finding in findings if finding.is_risk])
    return by_skill


def key(row):
    return row["repository"], row["skill"], row["rule"], row["file"], row["line"]


def drawn(by_skill):
    """A card shows each rule once for a skill, so its first finding stands for the rest."""
    first = [row for risks in by_skill for row in {row["rule"]: row for row in reversed(risks)}.values()]
    return random.Random(1).sample(first, min(MOST_LABELLED, len(first)))


def rates(by_skill):
    for label, holds in (
        ("A warning or an alarm", lambda row: True),
        ("An alarm", lambda row: row["severity"] == "alarm"),
        ("A warning from the second reading", lambda row: row["is_guess"]),
    ):
        count = sum(any(map(holds, risks)) for risks in by_skill)
        print(f"{label}: {count} of {len(by_skill)} skills ({count / len(by_skill):.1%})")
    print("Skills by rule:", dict(Counter(rule for risks in by_skill for rule in {row["rule"] for row in risks})))


def deserved(by_skill):
    labels = {key(row): row["deserved"] for row in rows(CASES / "deserved.jsonl")}
    counts = Counter(labels.get(key(row)) for row in drawn(by_skill))
    print(f"Of {counts.total()} drawn: {counts[True]} deserved, {counts[False]} not, {counts[None]} without a label")


if __name__ == "__main__":
    fresh_home()
    risks = held_out_risks()
    if "--list" in sys.argv:
        print("\n".join(map(json.dumps, drawn(risks))))
    else:
        rates(risks)
        deserved(risks)
        blind_cases()
