"""The keyword matches that are shown on every key."""

import pytest

from skilldesk.laptop.band.typeahead import suggest
from skilldesk.router.entry import IndexEntry
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.skills.entry import Kind
from tests.router.routers import router_of


def names(router, draft, **options):
    return [row.name for row in suggest(router, draft, TypeaheadSettings(**options)).rows]


@pytest.mark.parametrize(
    ("draft", "reason"),
    [(" ", "empty"), ("pdf", "short"), ("/pdf forms", "command"), ("# pdf forms", "command"), ("zq zq", "unmatched")],
)
def test_a_draft_without_rows_has_a_reason(draft, reason):
    found = suggest(router_of(), draft, TypeaheadSettings())
    assert (found.rows, found.reason) == ([], reason)


@pytest.mark.parametrize("unfinished", ["pre", "present", "presentat", "presentation"])
def test_the_unfinished_word_is_a_prefix(unfinished):
    (row,) = suggest(router_of(), f"make a {unfinished}", TypeaheadSettings()).rows
    assert (row.name, row.matched) == ("slides", [unfinished])


def test_settings_leave_entries_out(setting):
    setting(router_never=["slides"])
    router = router_of(IndexEntry("presenter", "Rehearse a deck.", Kind.AGENT), with_model=False)
    assert names(router, "slide deck") == ["presenter"]
    assert names(router, "slide deck", subagents=False) == []


THEME = IndexEntry("theme", "Colours, fonts and spacing for a page, with a code sample.")


def test_hidden_entries_crowd_out_no_row():
    subagents = [IndexEntry(f"a{number}", "Code review.", Kind.AGENT) for number in range(14)]
    assert names(router_of(THEME, *subagents, with_model=False), "code review", subagents=False) == ["theme"]


def test_an_unfinished_stop_word_is_a_prefix():
    assert names(router_of(THEME, with_model=False), "new the") == ["theme"]
