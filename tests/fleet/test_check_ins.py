import pytest

from skilldesk.errors import OverLimit
from skilldesk.fleet.check_ins import Sender, take_check_in
from skilldesk.fleet.laptops import Possession, forget_laptop, list_laptops, spread_of
from skilldesk.protocol.check_in import CheckIn, monday_of
from skilldesk.registry.entries import list_entries
from skilldesk.store.tables import now

FOLDER = "a" * 32


@pytest.fixture
def holding(admitted, desk):
    """The first check-in of a laptop that holds slides, and has picked it three times."""
    held = {entry.name: entry.digest[:16] for entry in list_entries(desk.db) if entry.name == "slides"}
    picks = {monday_of(now().date()): {"slides": 3}}
    first = CheckIn(folder=FOLDER, machine="b" * 32, serial=1, label="ana", sequence=1, held=held, picks=picks)
    assert take_check_in(desk.db, first, 10, Sender())
    return first


def send(desk, earlier, most_laptops=10, **changes):
    return take_check_in(desk.db, earlier.model_copy(update=changes), most_laptops, Sender())


def spread(desk):
    return spread_of(desk.db, desk.settings.fleet, "slides")


def test_a_replayed_check_in_changes_nothing(holding, desk):
    assert send(desk, holding, serial=2, held={})
    before = spread(desk)
    assert not send(desk, holding)
    assert not send(desk, holding, serial=2)
    assert spread(desk) == before
    assert before.picks == 3


def test_the_fleet_never_shows_a_folders_own_id(holding, desk):
    assert FOLDER not in repr(spread(desk))


def test_the_fleet_has_a_limit(holding, desk):
    with pytest.raises(OverLimit):
        send(desk, holding, most_laptops=1, folder="f" * 32)


def test_a_removal_that_is_not_committed_is_not_counted_as_gone(holding, cli, desk):
    cli("revoke", "slides", "--yes")
    send(desk, holding, serial=2, held={}, committed=list(holding.held.values()))
    assert [laptop.holds for laptop in spread(desk).laptops] == [Possession.COMMITTED]
    assert spread(desk).gone == 0


def test_a_holder_that_vanished_or_was_forgotten_is_never_counted_as_clear(holding, cli, desk):
    send(desk, holding, folder="f" * 32, label="other", held={}, gone=[FOLDER])
    cli("revoke", "slides", "--yes")
    assert [row.label for row in list_laptops(desk.db, desk.settings.fleet)] == ["other"]
    assert [laptop.holds for laptop in spread(desk).laptops] == [Possession.UNKNOWN]
    assert forget_laptop(desk.db, "ana") == 1
    assert list_laptops(desk.db, desk.settings.fleet) == []
    assert [laptop.holds for laptop in spread(desk).laptops] == [Possession.FORGOTTEN]
    assert spread(desk).gone == 0


def test_a_machines_folders_are_one_laptop_whose_picks_count_once(holding, desk):
    send(desk, holding, folder="c" * 32, label="ana (codex)")
    send(desk, holding, folder="d" * 32, agents=["claude-code", "cursor"], client_version="1.2")
    (laptop,) = list_laptops(desk.db, desk.settings.fleet)
    assert (laptop.label, laptop.agents, laptop.client_version) == ("ana", ["claude-code", "codex", "cursor"], "1.2")
    assert spread(desk).picks == 3
