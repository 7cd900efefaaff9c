"""Our own rules, over every file of a skill. They take no setting from the skill."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Protocol

from skilldesk.judge.rules import broken_references, conformance, grants
from skilldesk.judge.rules import files as file_rules
from skilldesk.judge.rules.comments import comments_in
from skilldesk.judge.rules.context import in_context
from skilldesk.judge.rules.encodings import encoded_in
from skilldesk.judge.rules.invisible import as_read, as_written, invisible_in
from skilldesk.judge.rules.main_file import MainFile
from skilldesk.judge.rules.rulebook import fit_to_show, found
from skilldesk.judge.rules.wordings import requests_in
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.findings import Finding, gravest_first
from skilldesk.skills.need import Need, Rewrite
from skilldesk.skills.needs.references import is_prose
from skilldesk.skills.reading.snapshot import Omitted
from skilldesk.skills.roles import is_evaluation
from skilldesk.text.lines import LineCounter
from skilldesk.text.secrets import SECRET_RULE, find_secrets

# Raise it when a rule changes, and every stored candidate is examined again.
VERSION = 10
# Of one rule and severity.
_MOST_IN_A_FILE = 5
_MOST_IN_A_SKILL = 100
_DATA_FILES = (".json", ".jsonl", ".yaml", ".yml")
# Each is searched for in all of a skill's text.
_MOST_TEST_NAMES = 100


class Surroundings(Protocol):
    """What a snapshot and a candidate both say about where a revision came from."""

    kind: Kind
    path: str
    licence: str
    omitted: list[Omitted]
    needs: list[Need]
    rewrites: list[Rewrite]


def examine(
    files: Sequence[File],
    about: Surroundings,
    *,
    is_own: bool = False,
    took_name: bool = False,
    others: Iterable[Finding] = (),
) -> list[Finding]:
    """Returns findings, gravest first. Repeats are capped by severity, so that noise cannot crowd out an alarm.

    A team needs no licence for a skill that is its own.
    """
    counts = Counter[tuple[str, ...]]()
    kept = {}
    for finding in chain(_findings(files, about, is_own, took_name), others):
        in_skill = (finding.rule, finding.severity)
        in_file = (*in_skill, finding.file)
        on_line = (in_file, finding.line)
        if on_line not in kept and counts[in_file] < _MOST_IN_A_FILE and counts[in_skill] < _MOST_IN_A_SKILL:
            counts.update([in_skill, in_file])
            kept[on_line] = finding
    return gravest_first(map(fit_to_show, kept.values()))


def _findings(files: Sequence[File], about: Surroundings, is_own: bool, took_name: bool) -> Iterator[Finding]:
    main = MainFile(main_of(files, about.kind))
    yield from grants.granted_by(main, about.kind)
    yield from conformance.flaws_in(main)
    if not is_own:
        yield from conformance.about_licence(main, about.licence)
    if about.kind == Kind.SKILL:
        yield from conformance.departures_in(main, posixpath.basename(posixpath.dirname(about.path)))
        yield from broken_references.within_folder(main, files, about.rewrites)
    yield from broken_references.unmet_in(about.needs)
    description = main.document.description
    # YAML escapes can spell what the file's own text does not show.
    if "\\" in main.front_matter:
        for finding in chain(invisible_in(main.path, description), requests_in(main.path, description)):
            yield replace(finding, line=main.line_of("description"))
    if took_name:
        yield found("name-taken-over", main.path)
    yield from map(file_rules.about_omitted, about.omitted)
    unused_tests = _unused_tests(files)
    for file in files:
        yield from file_rules.about_contents(file)
        yield from file_rules.about_name(file)
        yield from invisible_in(file.path, file.path)
        if not file_rules.is_packed(file):
            yield from _in_text(file, is_in_test=file.path in unused_tests)


def _unused_tests(files: Sequence[File]) -> set[str]:
    """Returns the paths of the publisher's test cases, unless another file names any of its tests or their folder."""
    tests = [file.path.lower() for file in files if is_evaluation(file)]
    names = {path.rpartition("/")[2] for path in tests}
    for folder in {part for path in tests for part in path.split("/")[:-1]}:
        names.update(f"{folder}{ending}" for ending in ("/", "`", " folder", " director"))
    texts = (file.text.lower() for file in files if names and not is_evaluation(file))
    if len(names) > _MOST_TEST_NAMES or any(name in text for text in texts for name in names):
        return set()
    return {file.path for file in files if is_evaluation(file) and file.path.endswith(_DATA_FILES)}


def _in_text(file: File, *, is_in_test: bool) -> Iterator[Finding]:
    if not file.is_binary:
        yield from invisible_in(file.path, as_written(file))
    text = as_read(file)
    rows = text.split("\n")
    requests = chain(requests_in(file.path, text), encoded_in(file.path, text))
    # Reading a request's context takes time, so in a file with very many, the later ones stand as they are.
    for finding in islice(requests, _MOST_IN_A_SKILL):
        yield in_context(finding, rows, is_in_test=is_in_test)
    yield from requests
    yield from file_rules.conflicts_in(file, text)
    yield from file_rules.hosts_in(file, text)
    if is_prose(file.path):
        yield from comments_in(file.path, text)
    lines = LineCounter(text)
    for secret in find_secrets(text):
        line = lines.at(secret.start - len(secret.label))
        rule = "sample-secret" if secret.is_sample else SECRET_RULE
        yield found(rule, file.path, line, f"{secret.label}********")
