"""The Team page: what the team works with and asks for, and what reaches its laptops."""

from functools import partial

from skilldesk.review_app.address import to
from skilldesk.review_app.pages.team import coverage_tab, laptops_tab, profile_tab, suggestions_tab, use_tab, wants_tab
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import open_tab

_TABS = {
    "Coverage": coverage_tab.tab,
    "Profile": profile_tab.tab,
    "Wants": wants_tab.tab,
    "Suggestions": suggestions_tab.tab,
    "Laptops": laptops_tab.tab,
    "Use": use_tab.tab,
}


def page(viewer: Viewer) -> None:
    view = open_tab(_TABS, "tab", partial(to, "Team"))
    view(viewer)
