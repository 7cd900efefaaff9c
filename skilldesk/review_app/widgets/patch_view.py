"""The team's change to a skill, with what became of it in an update."""

from collections.abc import Sequence

from skilldesk.queue.patches.merging import Clash
from skilldesk.registry.patches import PatchReport
from skilldesk.review_app.widgets.diff_view import draw_diff, draw_unpaged_diff
from skilldesk.review_app.widgets.drawing import draw


def draw_clashes(clashes: Sequence[Clash]) -> None:
    for clash in clashes:
        draw("note", f"Clash in {clash.in_words}", "warning")
        draw_unpaged_diff(clash.diff)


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
