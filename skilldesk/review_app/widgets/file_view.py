"""Files and diffs on the page. A long one comes in pages, and none of it is cut."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import streamlit as st

from skilldesk.judge.rules.files import is_packed
from skilldesk.review_app.address import Link, asked, asked_number, to
from skilldesk.review_app.widgets.colouring import Piece, coloured, outline, with_changed_words
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding, Severity

_LINES_A_PAGE, _MOST_LISTED = 200, 80
_DIFF_LINES_A_PAGE = 400
_DIFF_TONES = {"+": "added", "-": "removed", "=": "file", "@": "soft"}


@dataclass(frozen=True)
class Line:
    number: int | None
    pieces: list[Piece]
    tone: str = ""
    findings: list[Finding] = field(default_factory=list)


def line_link(candidate_id: int, path: str, line: int) -> str:
    return to("Review", candidate=candidate_id, view="files", file=path, line=line)


def _lines_of(text: str) -> list[str]:
    """Masked and spelt out before they are cut up, since half of a secret or of a hidden text is not recognised."""
    return plain(text).removesuffix("\n").split("\n")


def draw_files(
    files: Sequence[File], main: str, findings: Sequence[Finding], link_to: Callable[[str, int], str]
) -> None:
    """The file and line that the address names, with each finding under its line."""
    gravest = {finding.file: finding.severity for finding in reversed(findings) if finding.severity != Severity.INFO}
    files = sorted(files, key=lambda file: (file.path != main, file.path not in gravest, file.path))
    file = next((file for file in files if file.path == asked("file")), files[0])
    # Whatever the rules read is shown, so a few planted NULs cannot take a script out of sight.
    lines = [f"(binary, {len(file.data):,} bytes)"] if is_packed(file) else _lines_of(file.text)
    target = min(asked_number("line"), len(lines))
    start = max(0, target - 1) // _LINES_A_PAGE * _LINES_A_PAGE
    wanted = range(start, min(start + _LINES_A_PAGE, len(lines)))
    rows = [
        Line(at + 1, pieces, "target" if at + 1 == target else "")
        for at, pieces in zip(wanted, coloured(file.path, lines, wanted), strict=True)
    ]
    for finding in findings:
        if finding.file == file.path and (at := min(max(finding.line, 1), len(lines)) - 1) in wanted:
            rows[at - start].findings.append(finding)

    def link(line: int) -> str:
        return link_to(file.path, line) if 0 < line <= len(lines) else ""

    listed = [
        Link(
            other.path + " (executable)" * other.executable,
            link_to(other.path, 0),
            tone=gravest.get(other.path, ""),
            is_current=other is file,
        )
        for other in files
    ]
    headings = outline(file.path, lines)
    for depth in (3, 2):
        headings = [heading for heading in headings if heading.depth <= depth or len(headings) <= _MOST_LISTED]
    contents = [Link(h.text, link(h.line), tone=f"depth-{h.depth}") for h in headings[:_MOST_LISTED]]
    draw("file", rows, len(lines), link(start), link(wanted.stop + 1), listed, contents)


def next_finding(candidate_id: int, findings: Sequence[Finding]) -> str:
    """A link to the one after the line in view, gravest first and round again. Information is passed over."""
    places = list(dict.fromkeys((f.file, max(f.line, 1)) for f in findings if f.severity != Severity.INFO))
    if not places:
        return ""
    now = (asked("file"), asked_number("line"))
    return line_link(candidate_id, *places[(places.index(now) + 1) % len(places) if now in places else 0])


def place_of(quotation: str, path: str, files: Sequence[File]) -> tuple[str, int] | None:
    """The file and line where a quotation starts, however it was wrapped."""
    pattern = re.compile(r"\s++".join(map(re.escape, quotation.split()[:8])))
    for file in sorted(files, key=lambda file: file.path != path) if quotation.strip() else []:
        if match := pattern.search(text := file.text):
            return file.path, text.count("\n", 0, match.start()) + 1
    return None


def draw_diff(text: str, key: str) -> None:
    lines = _lines_of(text)
    pages = -(-len(lines) // _DIFF_LINES_A_PAGE)
    page = st.pagination(pages, key=f"page-{key}") if pages > 1 else 1
    _draw_diff_lines(lines[(page - 1) * _DIFF_LINES_A_PAGE : page * _DIFF_LINES_A_PAGE])


def draw_whole_diff(text: str) -> None:
    """For a dialog that admits these very lines, where a second page would never have been in view."""
    _draw_diff_lines(_lines_of(text))


def _draw_diff_lines(lines: list[str]) -> None:
    marked = zip(lines, with_changed_words(lines), strict=True)
    draw("lines", [Line(None, pieces, _DIFF_TONES.get(line[:1], "")) for line, pieces in marked])
