"""Candidates, previews and evaluations as lines of text."""

from collections.abc import Iterator
from typing import Any

from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.scores import age_in_words
from skilldesk.registry.preview import preview_lines
from skilldesk.skills.text import one_line


def finding_line(finding: dict[str, Any]) -> str:
    place = f"{finding['file']}:{finding['line']}"
    return one_line(f"{finding['severity']}: {finding['rule']} at {place}. {finding['why']} {finding['evidence']}", 600)


def candidate_lines(known: CandidateDetails, data: dict[str, Any]) -> Iterator[str]:
    candidate = known.candidate
    yield f"{candidate.id}  {one_line(candidate.name)}  ({candidate.kind}, {candidate.state})"
    yield one_line(candidate.description, 2000)
    yield f"\nSource   {one_line(data['source'])}  {one_line(candidate.path)}  {age_in_words(candidate.last_change)}"
    yield f"Licence  {candidate.licence or 'none'}"
    yield f"Digest   {candidate.digest}"
    if candidate.judged_by:
        yield "Score    {score} (quality {quality}, freshness {freshness}), judged by {judged_by}".format(**data)
    details = known.verdict.details if known.verdict else {}
    verdict = []
    for item in details.get("criteria", []):
        quote = (
            f" “{item['quote']}”{'' if item['quote_found'] else ' (NOT FOUND in the files)'}" if item["quote"] else ""
        )
        verdict.append(f"{item['name']} {item['level']}/5: {item['reason']}{quote}")
    sections = {
        "Note": known.notices,
        "Findings": [("NEW " * (f in data["new_findings"])) + finding_line(f) for f in candidate.findings],
        "Verdict": [details["summary"], *verdict] if details.get("better_description") else verdict,
        "Concerns": details.get("concerns", []),
        "The judge suggests": [
            f"{key.replace('_', ' ')}: {'; '.join(value) if isinstance(value, list) else value}"
            for key in ("better_description", "intents", "cost_class", "examples")
            if (value := details.get(key))
        ],
        "Not read by the judge": details.get("left_out", []),
        "Files": [f"{file['path']} ({file['size']:,} bytes)" for file in data["files"]],
        "Copies, likely original first": [
            f"{c['id']} {c['source']} {c['path']} ({c['state']})" for c in data["copies"]
        ],
        "Admitting it": list(preview_lines(data["preview"])) if "preview" in data else [],
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from (f"  {one_line(line, 1000)}" for line in lines)
    if data["diff"]:
        yield f"\nChanges since the admitted version\n{data['diff']}"


def evaluation_lines(figures: dict[str, Any]) -> Iterator[str]:
    def shares(*names: str) -> str:
        return ", ".join(
            f"{name.removesuffix('_uncovered')} {figures[name]:.1%}" for name in names if figures[name] is not None
        )

    yield f"{figures['covered']:,} covered: {shares('hit@1', 'hit@3', 'hit@5', 'right', 'wrong', 'missed', 'asked')}"
    yield f"{figures['cases'] - figures['covered']:,} uncovered: {shares('needless', 'asked_uncovered')}"
    for row in figures["failures"]:
        expected, got = (", ".join(row[key]) or "none" for key in ("expect", "picks"))
        yield f"{row['failure']}: “{one_line(row['task'], 90)}” expected {expected}, got {got}"
    yield from (f"confused: {row['expected']} with {row['picked']} ({row['times']})" for row in figures["confused"])
    if figures["unknown_names"]:
        yield f"Expected, but not in the register: {', '.join(figures['unknown_names'])}"
    if bars := figures.get("fitted"):
        yield "Best for these cases, for skilldesk.toml:\n[router]\nrun_at = {run_at}\nask_at = {ask_at}".format(**bars)
