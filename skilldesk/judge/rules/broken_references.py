"""What a skill refers to and does not hold."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from skilldesk.judge.rules.main_file import MainFile
from skilldesk.judge.rules.rulebook import found
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding
from skilldesk.skills.need import Need, Problem, Rewrite
from skilldesk.skills.needs.references import text_of
from skilldesk.skills.reading.layout import ancestors
from skilldesk.text.lines import LineCounter

_LINK = re.compile(r"\]\(([^\s()#:<>{}$*]{1,200}\.\w{1,5})(?:#[^\s()]{0,100})?\)")
_RESOURCE = re.compile(r"`(?:\./)?((?:scripts|references|assets)/[\w./-]{1,200}\.\w{1,5})[` ]")


def within_folder(main: MainFile, files: Sequence[File], rewrites: Sequence[Rewrite]) -> Iterator[Finding]:
    """A path that leaves the skill's folder is one of its needs instead."""
    passed_over = {place for file in files for place in (file.path, *ancestors(file.path))}
    written = text_of(main.file)
    for rewrite in rewrites:
        if rewrite.file == main.path:
            passed_over.add(posixpath.normpath(unquote(written[rewrite.start : rewrite.end])))
    lines = LineCounter(main.text)
    for match in [*_LINK.finditer(main.text), *_RESOURCE.finditer(main.text)]:
        target = posixpath.normpath(unquote(match[1]))
        if target not in passed_over and not target.startswith(("/", "../")):
            passed_over.add(target)
            yield found("broken-reference", main.path, lines.at(match.start()), match[1])


def unmet_in(needs: Sequence[Need]) -> Iterator[Finding]:
    for need in needs:
        if need.problem == Problem.CYCLE:
            yield cycle(need)
        elif need.problem == Problem.MISSING:
            yield found("broken-reference", need.file, need.line, need.name)
        elif need.problem:
            yield found("not-carried", need.file, need.line, f"{need.name}: {need.problem}")
        elif need.is_entry and need.required and not need.path:
            yield found("missing-need", need.file, need.line, need.name)


def cycle(need: Need) -> Finding:
    return found("cycle", need.file, need.line, need.name)
