"""The Team page: what the team works with and asks for, and what reaches its laptops."""

from collections.abc import Callable

from skilldesk.review_app.pages import coverage_tab, laptops_tab, profile_tab, suggestions_tab, use_tab, wants_tab
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import tabs

_TABS: dict[str, Callable[[Viewer], None]] = {
    "Coverage": coverage_tab.tab,
    "Profile": profile_tab.tab,
    "Wants": wants_tab.tab,
    "Suggestions": suggestions_tab.tab,
    "Laptops": laptops_tab.tab,
    "Use": use_tab.tab,
}


def page(viewer: Viewer) -> None:
    tabs(viewer, _TABS)
