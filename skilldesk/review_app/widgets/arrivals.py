"""Where a revocation has not yet arrived, above the pages on which a curator starts and revokes."""

from functools import partial

from skilldesk.export.arrivals import Where, not_arrived, not_on_laptops
from skilldesk.review_app.address import Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw
from skilldesk.review_app.widgets.following import follow

_MOST_SHOWN = 4


def draw_not_arrived(viewer: Viewer) -> None:
    if not viewer.is_reviewer:
        return
    places = not_arrived(viewer.desk)
    if any(place.where == Where.LAPTOPS for place in places):
        follow(viewer, partial(not_on_laptops, viewer.desk), "revocations")
    for place in places[:_MOST_SHOWN]:
        if place.where == Where.LAPTOPS:
            draw("note", f"Revoked: {place.detail}", "warning", Link("See which", to("Team", tab="laptops")))
        else:
            draw("note", f"{place.detail} {place.fix}", "warning")
    if others := places[_MOST_SHOWN:]:
        draw("soft", f"`skilldesk doctor` lists {len(others):,} more.")
