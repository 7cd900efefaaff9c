"""Our own rules, over every file of a skill. They take no setting from the skill."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol

from skilldesk.judge.rules import conformance, hidden
from skilldesk.judge.rules import files as file_rules
from skilldesk.judge.rules.broken_references import unmet_in
from skilldesk.judge.rules.context import in_context
from skilldesk.judge.rules.finding import explained
from skilldesk.judge.rules.wordings import requests_in
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.findings import Finding, Severity, gravest_first
from skilldesk.skills.names import windows_problem
from skilldesk.skills.need import Need, Rewrite
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.skills.reading.snapshot import Omitted
from skilldesk.text.lines import LineCounter
from skilldesk.text.secrets import SECRET_RULE, find_secrets

# Raise it when a rule changes, and every stored candidate is examined again.
VERSION = 6
_MOST_IN_A_FILE, _MOST_IN_A_SKILL = 5, 100


class Surroundings(Protocol):
    """What a snapshot and a candidate both say about where a revision came from."""

    kind: Kind
    path: str
    licence: str
    omitted: list[Omitted]
    needs: list[Need]
    rewrites: list[Rewrite]


def examine(
    files: Sequence[File], about: Surroundings, *, took_name: bool = False, others: Iterable[Finding] = ()
) -> list[Finding]:
    """Findings, gravest first. Repeats are capped within each severity, so that noise cannot crowd out an alarm."""
    counts, kept = Counter[tuple[str, ...]](), {}
    for finding in (f for found in (_findings(files, about, took_name), others) for f in found):
        in_skill, place = (
            (finding.rule, finding.severity),
            (finding.rule, finding.severity, finding.file, finding.line),
        )
        if place not in kept and counts[place[:3]] < _MOST_IN_A_FILE and counts[in_skill] < _MOST_IN_A_SKILL:
            counts.update([in_skill, place[:3]])
            kept[place] = finding
    return gravest_first(map(explained, kept.values()))


def _findings(files: Sequence[File], about: Surroundings, took_name: bool) -> Iterator[Finding]:
    main = main_of(files, about.kind)
    text, document = main.text, frontmatter.parse(main.data)
    yield from file_rules.granted_by(main, text, document, about.kind)
    yield from conformance.front_matter(
        main, text, document, posixpath.basename(posixpath.dirname(about.path)), about.kind
    )
    yield from conformance.licence(main, about.licence)
    if about.kind == "skill":
        yield from conformance.broken_references(main, text, files, about.rewrites)
    yield from unmet_in(about.needs)
    # YAML escapes can spell what the file's own text does not show.
    if "\\" in text[: len(text) - len(document.body)]:
        spelt = [*hidden.invisible_in(main.path, document.description), *requests_in(main.path, document.description)]
        line = file_rules.line_of_field(text, "description")
        yield from (Finding(f.rule, f.severity, f.file, line, f.evidence) for f in spelt)
    if took_name:
        yield Finding("name-taken-over", Severity.ALARM, main.path)
    for item in about.omitted:
        if item.what == "link":
            yield Finding("escaping-link", Severity.ALARM, item.path, evidence=f"to {item.target}")
        elif item.what == "ignored" and is_env_file(item.path):
            yield Finding("env-file", Severity.WARNING, item.path)
        elif item.what == "ignored":
            yield Finding("left-out", Severity.INFO, item.path)
        elif item.what == "unreferenced":
            yield Finding("only-referenced-files", Severity.WARNING, item.path, evidence=f"of {item.target}")
        else:
            yield Finding("submodule" if item.what == "submodule" else "special-file", Severity.WARNING, item.path)
    for file in files:
        yield from file_rules.kind_of(file)
        # An earlier release stored these.
        if is_env_file(file.path):
            yield Finding(SECRET_RULE, Severity.ALARM, file.path, evidence="a file of logins")
        if problem := windows_problem(file.path):
            yield Finding("windows-name", Severity.WARNING, file.path, evidence=problem)
        yield from hidden.invisible_in(file.path, file.path)
        if not file_rules.is_packed(file):
            yield from _in_text(file, f"{about.path} {document.text('name')} {document.description}")


def _in_text(file: File, about: str) -> Iterator[Finding]:
    if not file.is_binary:
        yield from hidden.invisible_in(file.path, hidden.as_written(file))
    text = hidden.as_read(file)
    asked, rows = chain(requests_in(file.path, text), hidden.encoded_in(file.path, text)), text.split("\n")
    yield from (in_context(finding, rows, about) for finding in islice(asked, _MOST_IN_A_SKILL))
    yield from asked
    yield from file_rules.hosts_in(file, text)
    if file_rules.is_prose(file):
        yield from hidden.comments_in(file.path, text)
    lines = LineCounter(text)
    for secret in find_secrets(text):
        line = lines.at(secret.start - len(secret.label))
        yield Finding(SECRET_RULE, Severity.ALARM, file.path, line, f"{secret.label}********")
