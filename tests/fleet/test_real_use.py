from datetime import timedelta

import pytest

from skilldesk.fleet import real_use as real_use_module
from skilldesk.fleet.check_ins import Sender, take_check_in
from skilldesk.fleet.real_use import real_use
from skilldesk.protocol.check_in import CheckIn, monday_of, recent_weeks
from skilldesk.registry.entries import served_versions
from skilldesk.store.tables import now
from tests.curator import CHAIN, CHAINED

THIS_WEEK = monday_of(now().date())


@pytest.fixture
def team(stocked):
    stocked.admit("slides", "pdf-forms", "mastodon")
    return stocked


@pytest.fixture
def a_month_on(monkeypatch):
    monkeypatch.setattr(real_use_module, "now", lambda: now() + timedelta(days=29))


def check_in(team, laptop, uses, folder=""):
    held = {entry.name: entry.digest[:16] for entry in team.entries()}
    ids = {"folder": (folder or laptop) * 32, "machine": laptop * 32}
    take_check_in(team.db, CheckIn(**ids, serial=1, label=laptop, sequence=1, held=held, uses=uses), 10, Sender())


def use(team):
    with team.db.read() as session:
        return real_use(session, recent_weeks(THIS_WEEK), served_versions(session))


def test_use_is_summed_over_laptops_once_for_each_and_follows_a_rename(team):
    last_week = THIS_WEEK - timedelta(7)
    for folder in "ac":
        check_in(team, "a", {THIS_WEEK: {"slides": 2, "unknown": 9}, last_week: {"slides": 1}}, folder)
    check_in(team, "b", {THIS_WEEK: {"slides": 3}})
    team.edit("slides", name="decks")
    (row,) = use(team).used
    assert (row.name, row.uses, row.laptops, row.by_week[-2:]) == ("decks", 6, 2, [1, 5])


def test_nothing_is_proposed_before_it_has_had_time_to_be_used(team):
    check_in(team, "a", {THIS_WEEK - timedelta(weeks=8): {"slides": 1}})
    assert use(team).to_retire == []


def test_what_no_counting_laptop_loads_is_proposed_but_not_what_a_used_entry_needs(team, a_month_on):
    team.crawl(CHAIN, "chain")
    team.admit(*CHAINED)
    check_in(team, "a", {THIS_WEEK: {"slides": 1, "first-one": 1}})
    check_in(team, "b", {})
    proposals = [(row.name, row.counting, row.silent) for row in use(team).to_retire]
    assert proposals == [("mastodon", 1, 1), ("pdf-forms", 1, 1)]


def test_laptops_whose_agents_cannot_tell_propose_nothing(team, a_month_on):
    check_in(team, "a", {})
    assert use(team).to_retire == []
