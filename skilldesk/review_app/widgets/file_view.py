"""A skill's files, one at a time, with each finding under its line. A long one comes in pages, and none is cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from skilldesk.judge.rules.files import is_packed
from skilldesk.review_app.address import Link, number_parameter, parameter
from skilldesk.review_app.widgets.colouring import Piece, coloured, outline
from skilldesk.review_app.widgets.drawing import draw, page_start, plain
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding

_LINES_A_PAGE = 200
_MOST_HEADINGS = 80


@dataclass(frozen=True)
class Line:
    number: int | None
    pieces: list[Piece]
    tone: str = ""
    findings: list[Finding] = field(default_factory=list)


def lines_of(text: str) -> list[str]:
    """The text is masked before it is split, since half of a secret or of a hidden text is not recognised."""
    return plain(text).removesuffix("\n").split("\n")


def draw_files(
    files: Sequence[File], main: str, findings: Sequence[Finding], address: Callable[[str, int], str]
) -> None:
    """Draws the file and line that the page's address names. `address` takes a path and a line."""
    gravest = {finding.file: finding.severity for finding in reversed(findings) if finding.is_risk}
    files = sorted(files, key=lambda file: (file.path != main, file.path not in gravest, file.path))
    file = next((file for file in files if file.path == parameter("file")), files[0])
    # Whatever the rules read is shown, so a few planted NULs cannot take a script out of sight.
    lines = [f"(binary, {len(file.data):,} bytes)"] if is_packed(file) else lines_of(file.text)
    rows = _rows_in_view(file.path, lines, findings)
    before = min(rows) - 1
    after = max(rows) + 1

    def line_in_file(line: int) -> str:
        return address(file.path, line) if 0 < line <= len(lines) else ""

    file_links = []
    for other in files:
        label = f"{other.path} (executable)" if other.executable else other.path
        file_links.append(Link(label, address(other.path, 0), "", gravest.get(other.path, ""), other is file))
    headings = outline(file.path, lines)
    for deepest in (3, 2):
        if len(headings) > _MOST_HEADINGS:
            headings = [heading for heading in headings if heading.depth <= deepest]
    heading_links = [
        Link(heading.text, line_in_file(heading.line), tone=f"depth-{heading.depth}")
        for heading in headings[:_MOST_HEADINGS]
    ]
    draw("file", list(rows.values()), len(lines), line_in_file(before), line_in_file(after), file_links, heading_links)


def _rows_in_view(path: str, lines: list[str], findings: Sequence[Finding]) -> dict[int, Line]:
    """Returns the page that holds the requested line, by line number."""
    target = min(number_parameter("line"), len(lines))
    start = page_start(max(0, target - 1), _LINES_A_PAGE)
    page = coloured(path, lines, range(start, min(start + _LINES_A_PAGE, len(lines))))
    rows = {
        number: Line(number, pieces, "target" if number == target else "")
        for number, pieces in enumerate(page, start + 1)
    }
    for finding in findings:
        number = min(max(finding.line, 1), len(lines))
        if finding.file == path and number in rows:
            rows[number].findings.append(finding)
    return rows
