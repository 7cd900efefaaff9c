"""How well a skill's main file is kept: its front matter, its size, its licence and the specification."""

import re
from collections.abc import Iterator

from skilldesk.judge.rules.main_file import MainFile
from skilldesk.judge.rules.rulebook import found
from skilldesk.skills import licences
from skilldesk.skills.findings import Finding
from skilldesk.skills.frontmatter import Document
from skilldesk.skills.names import is_slug
from skilldesk.text.display import estimated_tokens
from skilldesk.text.words import telling_stems

LICENCE_RULES = ("no-licence", "restrictive-licence")
_FEWEST_TELLING_WORDS = 4
_ADVISED_TOKENS = 5000
_ADVISED_LINES = 500
_SPEC_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_MOST_CHARACTERS = {"description": 1024, "compatibility": 500}
_COMMENTED = re.compile(r"\ndescription: ++[^\"'>|\n][^#\n]*+(#\S.*)")


def flaws_in(main: MainFile) -> Iterator[Finding]:
    description = main.document.description
    if main.document.needs_quoting:
        yield main.finding_at("description", "invalid-yaml")
    comment = _COMMENTED.search(main.front_matter)
    if comment and "#" not in description:
        yield main.finding_at("description", "cut-description", comment[1])
    if main.document.starts_late:
        yield found("late-front-matter", main.path)
    if len(telling_stems(description)) < _FEWEST_TELLING_WORDS:
        yield main.finding_at("description", "vague-description", description)
    metadata = main.document.fields.get("metadata")
    if isinstance(metadata, dict) and str(metadata.get("internal")).lower() == "true":
        yield main.finding_at("metadata", "internal", "internal: true")
    tokens = estimated_tokens(main.text)
    lines = main.text.count("\n")
    if tokens > _ADVISED_TOKENS or lines > _ADVISED_LINES:
        yield found("token-cost", main.path, evidence=f"about {tokens:,} tokens in {lines:,} lines")
    try:
        main.file.data.decode()
    except UnicodeDecodeError as error:
        yield found("not-utf8", main.path, main.file.data.count(b"\n", 0, error.start) + 1)


def about_licence(main: MainFile, licence: str) -> Iterator[Finding]:
    if not licence:
        yield found("no-licence", main.path)
    elif licences.is_restrictive(licence) or licence == licences.UNRECOGNISED:
        yield found("restrictive-licence", main.path, evidence=licence, is_mild=licence == licences.UNRECOGNISED)


def departures_in(main: MainFile, folder: str) -> Iterator[Finding]:
    for key, problem in _departures(main.document, folder):
        yield main.finding_at(key, "spec-departure", problem)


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
