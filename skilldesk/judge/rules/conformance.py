"""How well a skill's main file is kept: its front matter, its size, its licence and the specification."""

import re
from collections.abc import Iterator

from skilldesk.judge.rules.main_file import MainFile
from skilldesk.skills import licences
from skilldesk.skills.findings import Finding, Severity
from skilldesk.skills.frontmatter import Document
from skilldesk.skills.names import is_slug
from skilldesk.text.display import estimated_tokens
from skilldesk.text.words import telling_stems

_FEWEST_TELLING_WORDS = 4
_ADVISED_TOKENS = 5000
_ADVISED_LINES = 500
_SPEC_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_MOST_CHARACTERS = {"description": 1024, "compatibility": 500}
_COMMENTED = re.compile(r"\ndescription: ++[^\"'>|\n][^#\n]*+(#\S.*)")


def flaws_in(main: MainFile, licence: str) -> Iterator[Finding]:
    description = main.document.description
    if main.document.needs_quoting:
        yield main.finding_at("description", "invalid-yaml", Severity.WARNING)
    comment = _COMMENTED.search(main.front_matter)
    if comment and "#" not in description:
        yield main.finding_at("description", "cut-description", Severity.WARNING, comment[1])
    if main.document.starts_late:
        yield Finding("late-front-matter", Severity.INFO, main.path)
    if len(telling_stems(description)) < _FEWEST_TELLING_WORDS:
        yield main.finding_at("description", "vague-description", Severity.WARNING, description)
    tokens = estimated_tokens(main.text)
    lines = main.text.count("\n")
    if tokens > _ADVISED_TOKENS or lines > _ADVISED_LINES:
        severity = Severity.WARNING if tokens > 2 * _ADVISED_TOKENS else Severity.INFO
        yield Finding("token-cost", severity, main.path, evidence=f"about {tokens:,} tokens in {lines:,} lines")
    try:
        main.file.data.decode()
    except UnicodeDecodeError as error:
        yield Finding("not-utf8", Severity.WARNING, main.path, main.file.data.count(b"\n", 0, error.start) + 1)
    if not licence:
        yield Finding("no-licence", Severity.WARNING, main.path)
    elif licences.is_restrictive(licence):
        yield Finding("restrictive-licence", Severity.WARNING, main.path, evidence=licence)


def departures_in(main: MainFile, folder: str) -> Iterator[Finding]:
    for key, problem in _departures(main.document, folder):
        yield main.finding_at(key, "spec-departure", Severity.INFO, problem)


def _departures(document: Document, folder: str) -> Iterator[tuple[str, str]]:
    if not document.name:
        yield "name", "it has no name"
    elif not is_slug(document.name):
        yield "name", "the name is not 1 to 64 lower-case letters, digits and single hyphens"
    elif folder and document.name != folder:
        yield "name", f"the name differs from its folder's, {folder}"
    for key, most in _MOST_CHARACTERS.items():
        if len(document.text(key)) > most:
            yield key, f"the {key} is longer than {most:,} characters"
    metadata = document.fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        yield "metadata", "metadata is not a map of strings"
    if not isinstance(document.fields.get("allowed-tools", ""), str):
        yield "allowed-tools", "allowed-tools is not a string"
    if extra := [key for key in document.fields if key not in _SPEC_FIELDS]:
        yield extra[0], f"fields outside the specification: {', '.join(extra)}"
