"""Where a revocation has not yet arrived, above the pages on which a curator starts and revokes."""

from skilldesk.export.arrivals import Where, not_arrived
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw

_MOST_SHOWN = 4


def draw_not_arrived(viewer: Viewer) -> None:
    if not viewer.is_reviewer:
        return
    places = not_arrived(viewer.desk)
    for place in places[:_MOST_SHOWN]:
        # A laptop is usually up to an hour behind.
        if place.where == Where.LAPTOPS:
            draw("soft", f"{place.detail} Laptops, on the Team page, lists them.")
        else:
            draw("note", f"{place.detail} {place.fix}", "warning")
    if others := places[_MOST_SHOWN:]:
        draw("soft", f"`skilldesk doctor` lists {len(others):,} more.")
