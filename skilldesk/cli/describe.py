"""Candidates, previews and evaluations as lines of text."""

from collections.abc import Iterator, Mapping, Sequence

from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.scores import age_in_words
from skilldesk.registry.preview import Preview, preview_lines
from skilldesk.router.evaluate import Evaluation
from skilldesk.skills.capabilities import reach_of, token_cost
from skilldesk.skills.files import File, main_file
from skilldesk.skills.findings import Finding
from skilldesk.store.records import Assessment
from skilldesk.text.display import one_line


def finding_line(finding: Finding) -> str:
    return one_line(
        f"{finding.severity}: {finding.rule} at {finding.file}:{finding.line}. {finding.why} {finding.evidence}", 600
    )


def candidate_lines(
    known: CandidateDetails, files: Sequence[File], diff: str, preview: Preview | None, needed_by: Sequence[str]
) -> Iterator[str]:
    row, details = known.row, known.verdict.details if known.verdict else Assessment()
    yield f"{row.id}  {one_line(row.name)}  ({row.kind}, {row.state})"
    yield one_line(row.description, 2000)
    yield f"\nSource   {one_line(row.source)}  {one_line(row.path)}  {age_in_words(row.last_change)}"
    yield f"Licence  {row.licence or 'none'}"
    yield f"Digest   {row.digest}"
    if row.judged_by:
        yield f"Score    {row.score} (quality {row.quality}, freshness {row.freshness}), judged by {row.judged_by}"
    reach = reach_of(files, main := main_file(row.kind))
    if files:
        yield f"Tokens   {token_cost(files, main, row.name, row.description)}"
    verdict = [details.summary] if details.better_description else []
    for item in details.criteria:
        quote = f" “{item.quote}”{'' if item.quote_found else ' (NOT FOUND in the files)'}" if item.quote else ""
        verdict.append(f"{item.name} {item.level}/5: {item.reason}{quote}")
    suggested = {
        "better description": details.better_description,
        "intents": "; ".join(details.intents),
        "cost class": details.cost_class,
        "examples": "; ".join(details.examples),
    }
    new = known.new_findings if known.admitted else []
    sections = {
        "Note": [*known.notices, *needed_by],
        "It names": [f"{kind}: {', '.join(s.text for s in seen)}" for kind, seen in reach.by_kind.items() if seen],
        "Needs": [
            f"{s.how} {s.need.label}: {s.words}. {s.need.file}:{s.need.line} {s.need.evidence}" for s in known.needs
        ],
        "Waiting in its plugin, for --with-plugin": [f"{mate.id} {mate.name}" for mate in known.plugin_mates],
        "Findings": ["NEW " * (finding in new) + finding_line(finding) for finding in row.findings],
        "Verdict": verdict,
        "Trials": [trial.in_words for trial in known.trials],
        "Concerns": details.concerns,
        "The judge suggests": [f"{label}: {value}" for label, value in suggested.items() if value],
        "Not read by the judge": details.left_out,
        "Files": [f"{file.path} ({len(file.data):,} bytes)" for file in files],
        "Copies, likely original first": [f"{c.id} {source} {c.path} ({c.state})" for c, source in known.copies],
        "Admitting it": list(preview_lines(preview)) if preview else [],
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from (f"  {one_line(line, 1000)}" for line in lines)
    if diff:
        yield f"\nChanges since the admitted version\n{diff}"


def evaluation_lines(measured: Evaluation, unknown: Sequence[str], bars: Mapping[str, float]) -> Iterator[str]:
    def shares(*names: str) -> str:
        known = {name: share for name in names if (share := measured.figures[name]) is not None}
        return ", ".join(f"{name.removesuffix('_uncovered')} {share:.1%}" for name, share in known.items())

    cases, covered = (measured.figures[name] or 0 for name in ("cases", "covered"))
    yield f"{covered:,} covered: {shares('hit@1', 'hit@3', 'hit@5', 'right', 'wrong', 'missed', 'asked')}"
    yield f"{cases - covered:,} uncovered: {shares('needless', 'asked_uncovered')}"
    for row in measured.failures:
        expected, got = (", ".join(names) or "none" for names in (row.expect, row.picks))
        yield f"{row.failure}: “{one_line(row.task, 90)}” expected {expected}, got {got}"
    yield from (f"confused: {row.expected} with {row.picked} ({row.times})" for row in measured.confused)
    if unknown:
        yield f"Expected, but not in the register: {', '.join(unknown)}"
    if bars:
        yield "Best for these cases, for skilldesk.toml:\n[router]\nrun_at = {run_at}\nask_at = {ask_at}".format(**bars)
