"""How well a skill is kept: the specification, its references, its size and its licence."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from skilldesk.judge.rules.files import line_of_field
from skilldesk.skills import licences
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding, Severity
from skilldesk.skills.frontmatter import Document
from skilldesk.skills.names import is_slug
from skilldesk.skills.need import Rewrite
from skilldesk.skills.needs.references import text_of
from skilldesk.skills.reading.layout import ancestors
from skilldesk.text.display import estimated_tokens
from skilldesk.text.lines import LineCounter
from skilldesk.text.words import telling_stems

_SPEC_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_LINK = re.compile(r"\]\(([^\s()#:<>{}$*]{1,200}\.\w{1,5})(?:#[^\s()]{0,100})?\)")
_RESOURCE = re.compile(r"`(?:\./)?((?:scripts|references|assets)/[\w./-]{1,200}\.\w{1,5})[` ]")
_COMMENTED = re.compile(r"\ndescription: ++[^\"'>|\n][^#\n]*+(#\S.*)")


def front_matter(main: File, text: str, document: Document, folder: str, kind: Kind) -> Iterator[Finding]:
    if document.needs_quoting:
        yield Finding("invalid-yaml", Severity.WARNING, main.path, line_of_field(text, "description"))
    if (cut := _COMMENTED.search(text[: len(text) - len(document.body)])) and "#" not in document.description:
        yield Finding("cut-description", Severity.WARNING, main.path, line_of_field(text, "description"), cut[1])
    if document.starts_late:
        yield Finding("late-front-matter", Severity.INFO, main.path)
    if len(telling_stems(document.description)) < 4:
        yield Finding(
            "vague-description", Severity.WARNING, main.path, line_of_field(text, "description"), document.description
        )
    tokens, lines = estimated_tokens(text), text.count("\n")
    if tokens > 5000 or lines > 500:
        size = f"about {tokens:,} tokens in {lines:,} lines"
        yield Finding("token-cost", Severity.WARNING if tokens > 10_000 else Severity.INFO, main.path, evidence=size)
    try:
        main.data.decode()
    except UnicodeDecodeError as error:
        yield Finding("not-utf8", Severity.WARNING, main.path, main.data.count(b"\n", 0, error.start) + 1)
    for key, problem in _departures(document, folder) if kind == Kind.SKILL else []:
        yield Finding("spec-departure", Severity.INFO, main.path, line_of_field(text, key), problem)


def _departures(document: Document, folder: str) -> Iterator[tuple[str, str]]:
    if not document.name:
        yield "name", "it has no name"
    elif not is_slug(document.name):
        yield "name", "the name is not 1 to 64 lower-case letters, digits and single hyphens"
    elif folder and document.name != folder:
        yield "name", f"the name differs from its folder's, {folder}"
    for key, most in (("description", 1024), ("compatibility", 500)):
        if len(document.text(key)) > most:
            yield key, f"the {key} is longer than {most:,} characters"
    metadata = document.fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        yield "metadata", "metadata is not a map of strings"
    if not isinstance(document.fields.get("allowed-tools", ""), str):
        yield "allowed-tools", "allowed-tools is not a string"
    if extra := [key for key in document.fields if key not in _SPEC_FIELDS]:
        yield extra[0], f"fields outside the specification: {', '.join(extra)}"


def broken_references(main: File, text: str, files: Sequence[File], rewrites: Sequence[Rewrite]) -> Iterator[Finding]:
    """Inside its folder. A path that leaves it is one of its needs."""
    held = {place for file in files for place in (file.path, *ancestors(file.path))}
    written = text_of(main) if rewrites else ""
    held |= {posixpath.normpath(unquote(written[item.start : item.end])) for item in rewrites if item.file == main.path}
    lines = LineCounter(text)
    for pattern in (_LINK, _RESOURCE):
        for match in pattern.finditer(text):
            target = posixpath.normpath(unquote(match[1]))
            if target not in held and not target.startswith(("/", "../")):
                held.add(target)
                yield Finding("broken-reference", Severity.WARNING, main.path, lines.at(match.start()), match[1])


def licence(main: File, name: str) -> Iterator[Finding]:
    if not name:
        yield Finding("no-licence", Severity.WARNING, main.path)
    elif licences.is_restrictive(name):
        yield Finding("restrictive-licence", Severity.WARNING, main.path, evidence=name)
