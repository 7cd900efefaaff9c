"""Candidates and evaluations of the router, as the command line prints them."""

from collections.abc import Iterator, Mapping, Sequence

from skilldesk.queue.details import CandidateDetails, finding_line
from skilldesk.queue.overview import Overview, fact_in_words, folded, overview_of
from skilldesk.queue.scores import age_in_words
from skilldesk.registry.dependencies import needed_by
from skilldesk.registry.patches import report_on_candidate
from skilldesk.registry.preview import Preview, preview_lines
from skilldesk.router.evaluate import Evaluation
from skilldesk.skills import frontmatter
from skilldesk.skills.capabilities import capabilities_of, token_cost
from skilldesk.skills.diff import difference
from skilldesk.skills.entry import main_file
from skilldesk.skills.facts import SkillFact
from skilldesk.skills.files import File, main_of
from skilldesk.skills.findings import Finding
from skilldesk.store.content import file_facts, files_of
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.records import Assessment, Criterion
from skilldesk.text.display import counted, first_few, one_line
from skilldesk.text.secrets import masked

_MOST_PLACES = 4
_MOST_IN_A_SECTION = 12
_LINES_OF_TEXT = 30
_OF_A_PATCH = ("notes", "clashes", "clash_diff", "diff")


def candidate_json(
    desk: Desk, details: CandidateDetails, files: list[File], preview: Preview | None
) -> dict[str, object]:
    db = desk.db
    candidate = details.candidate
    main = main_file(candidate.kind)
    about = details.as_json() | {
        "files": list(map(file_facts, files)),
        "diff": _update_diff(db, details, files),
        "touches": capabilities_of(files, main),
        "tokens": token_cost(files, main, candidate.name, candidate.description),
    }
    if report := report_on_candidate(desk, candidate):
        findings = report.patch.findings if report.patch else details.findings
        about["patch"] = {name: getattr(report, name) for name in _OF_A_PATCH} | {"findings": findings}
    if preview:
        about["preview"] = preview
    return about


def candidate_lines(desk: Desk, details: CandidateDetails, files: list[File], preview: Preview | None) -> Iterator[str]:
    db = desk.db
    row = details.row
    yield f"{row.id}  {one_line(row.name)}  ({row.kind}, {row.state})"
    yield from _overview_lines(details, overview_of(details, files))
    yield f"\nSource   {one_line(row.source)}  {one_line(row.path)}  {age_in_words(row.last_change)}"
    if row.commit:
        yield f"Commit   {row.commit}, by {one_line(row.author)}" if row.author else f"Commit   {row.commit}"
    yield f"Licence  {row.licence or 'none'}"
    yield f"Digest   {row.digest}"
    if row.is_by_model:
        yield f"Score    {row.score} (quality {row.quality}, freshness {row.freshness}), judged by {row.judged_by}"
    if files:
        yield f"Tokens   {token_cost(files, main_file(row.kind), row.name, row.description)}"
    sections = _sections(details, files)
    if details.entry:
        sections["Depended on"] = needed_by(db, details.entry.name)
    if preview:
        sections["Admitting it"] = list(preview_lines(preview))
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
        for line in lines[:_MOST_IN_A_SECTION]:
            yield f"  {one_line(line, 1000)}"
        if others := lines[_MOST_IN_A_SECTION:]:
            yield f"  --json lists {len(others):,} more."
    if files and not details.is_update:
        yield from _opening_lines(details, files)
    if diff := _update_diff(db, details, files):
        yield f"\nChanges since the admitted version\n{diff}"
    if report := report_on_candidate(desk, details.candidate):
        yield "\nThe above describes upstream's files. What follows is about the team's change to them."
        yield from report.lines
        findings = report.patch.findings if report.patch else []
        yield from (f"As served, {finding_line(finding)}" for finding in findings if not finding.is_note)


def _overview_lines(details: CandidateDetails, overview: Overview) -> Iterator[str]:
    new = "NEW " if details.is_update else ""
    rows = {
        "Adds": [overview.adds or "No model has read it."],
        "Note": details.notices,
        "Risks": [*(f"{new}{_group_line(group)}" for group in overview.risks), overview.checks],
    }
    for label, points in overview.points.items():
        rows[label] = ["; ".join(f"NEW {point.text}" if point.is_new else point.text for point in points)]
    rows["Not known"] = [overview.unknown]
    rows["Description"] = [details.candidate.description]
    rows["Opens with"] = [overview.opening]
    for label, lines in rows.items():
        for number, line in enumerate(filter(None, lines)):
            yield f"{'' if number else label:<14} {one_line(line, 2000)}"


def _opening_lines(details: CandidateDetails, files: list[File]) -> Iterator[str]:
    main = main_of(files, details.candidate.kind)
    lines = masked(frontmatter.parse(main.data).body).strip().split("\n")
    yield f"\nText of {main.path}"
    yield from (f"  | {line[:400]}" for line in lines[:_LINES_OF_TEXT])
    if others := lines[_LINES_OF_TEXT:]:
        yield f"  --file {main.path} prints {counted(len(others), 'more line')}."


def _sections(details: CandidateDetails, files: list[File]) -> dict[str, list[str]]:
    """Return the lines under each heading."""
    assessment = details.model_verdict.details if details.model_verdict else Assessment()
    suggested = {
        "better description": assessment.better_description,
        "intents": "; ".join(assessment.intents),
        "cost class": assessment.cost_class,
        "examples": "; ".join(assessment.examples),
    }
    named = capabilities_of(files, main_file(details.candidate.kind)).by_kind
    findings = details.new_findings if details.is_update else details.findings
    notes = [finding for finding in findings if finding.is_note]
    mates = [f"{mate.id} {mate.name}" for mate in details.plugin_mates]
    return {
        "It names": [f"{kind}: {', '.join(item.text for item in items)}" for kind, items in named.items() if items],
        "Needs": [
            f"{state.how} {state.need.label}: {state.words}. {state.place} {state.need.evidence}"
            for state in details.needs
        ],
        "Waiting in its plugin, for --with-plugin": [first_few(mates, _MOST_IN_A_SECTION)] if mates else [],
        "Verdict": list(map(_criterion_line, assessment.criteria)),
        "Facts, with what shows them": list(map(_fact_line, details.facts)),
        "New notes" if details.is_update else "Notes": list(map(_group_line, folded(notes))),
        "Trials": [trial.in_words for trial in details.trials],
        "Concerns without a quotation": assessment.unshown_concerns,
        "The judge suggests": [f"{label}: {value}" for label, value in suggested.items() if value],
        "Not read by the judge": assessment.left_out,
        "Files": [f"{file.path} ({len(file.data):,} bytes)" for file in files],
        "Copies, likely original first": [
            f"{copy.id} {source} {copy.path} ({copy.state})" for copy, source in details.copies
        ],
    }


def _criterion_line(criterion: Criterion) -> str:
    line = f"{criterion.name} {criterion.level}/5: {criterion.reason}"
    if criterion.quote:
        line += f" “{criterion.quote}”"
        if not criterion.quote_found:
            line += " (NOT FOUND in the files)"
    return line


def _group_line(group: list[Finding]) -> str:
    first, *others = group
    places = ", ".join(f"{other.file}:{other.line}" for other in others[:_MOST_PLACES])
    more = f" and {len(others) - _MOST_PLACES} more" if len(others) > _MOST_PLACES else ""
    return f"{finding_line(first)} Also at {places}{more}." if others else finding_line(first)


def _fact_line(fact: SkillFact) -> str:
    return f"{fact.kind}: {fact_in_words(fact)}, at {fact.file}:{fact.line} “{one_line(fact.quote, 100)}”"


def _update_diff(db: Database, details: CandidateDetails, files: list[File]) -> str:
    return difference(files_of(db, details.admitted.digest), files) if details.admitted and files else ""


def evaluation_lines(measured: Evaluation, unknown: Sequence[str], bars: Mapping[str, float]) -> Iterator[str]:
    figures = measured.figures

    def shares(*names: str) -> str:
        given = [name for name in names if figures[name] is not None]
        return ", ".join(f"{name.removesuffix('_uncovered')} {figures[name]:.1%}" for name in given)

    cases = figures["cases"] or 0
    covered = figures["covered"] or 0
    yield f"{covered:,} covered: {shares('hit@1', 'hit@3', 'hit@5', 'right', 'wrong', 'missed', 'asked')}"
    yield f"{cases - covered:,} uncovered: {shares('needless', 'asked_uncovered')}"
    for row in measured.failures:
        expected, got = (", ".join(names) or "none" for names in (row.expect, row.picks))
        yield f"{row.failure}: “{one_line(row.task, 90)}” expected {expected}, got {got}"
    for pair in measured.confused:
        yield f"confused: {pair.expected} with {pair.picked} ({pair.times})"
    if unknown:
        yield f"Expected, but not in the register: {', '.join(unknown)}"
    if bars:
        yield "Best for these cases, for skilldesk.toml:\n[router]\nrun_at = {run_at}\nask_at = {ask_at}".format(**bars)
