"""The team's change to a skill, with what became of it in an update."""

from skilldesk.registry.patches import CLASH_LEGEND, PatchReport
from skilldesk.review_app.widgets.diff_view import draw_diff, draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw


def draw_clashes(report: PatchReport) -> None:
    if report.clashes:
        draw("note", " ".join([*(clash.in_words for clash in report.clashes), CLASH_LEGEND]), "warning")
        draw_unpaged_diff(report.clash_diff)


def draw_notes(report: PatchReport) -> None:
    for note in report.notes:
        draw("note", note, "info")


def draw_titled_diff(title: str, diff: str, key: str = "") -> None:
    """With a key, a long one comes in pages. A dialog gives none, since it must show every line."""
    if not diff:
        return
    draw("heading", title)
    if key:
        draw_diff(diff, key)
    else:
        draw_unpaged_diff(diff)
