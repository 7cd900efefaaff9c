import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.health import doctor
from skilldesk.registry.entries import acknowledgement


@pytest.fixture
def grouped(stocked):
    """All three are admitted, and slides is in web and in sales."""
    stocked.admit("slides", collections=["Sales", "web"])
    stocked.admit("mastodon", "pdf-forms")
    return stocked


def test_adding_counts_only_what_was_not_there(grouped):
    assert acknowledgement(grouped.group("WEB", "mastodon", "slides")) == "Added 1 entry to web (decision 4)."
    assert grouped.collections() == {"sales": ["slides"], "web": ["mastodon", "slides"]}


def test_a_removed_collections_entries_stay_in_the_register(grouped):
    assert acknowledgement(grouped.ungroup("web", "slides", whole=True)) == "Removed the collection web (decision 4)."
    assert (grouped.collections(), len(grouped.names())) == ({"sales": ["slides"]}, 3)


def test_each_change_to_a_collection_can_be_undone(either_database, grouped):
    grouped.group("web", "mastodon")
    grouped.ungroup("web", "slides")
    grouped.ungroup("web", "mastodon", whole=True)
    for _ in range(3):
        grouped.undo()
    assert grouped.collections() == {"sales": ["slides"], "web": ["slides"]}
    assert [check.status for check in doctor._register(grouped.desk)] == ["ok"]


def test_a_mistake_changes_nothing(grouped):
    mistakes = {
        "cannot name a collection": lambda: grouped.group("../up", "slides"),
        "already holds slides": lambda: grouped.group("web", "slides"),
        "not in the register": lambda: grouped.group("web", "mastodon", "nothing"),
        "mastodon is not in web": lambda: grouped.ungroup("web", "slides", "mastodon"),
        "no collection wbe. There is": lambda: grouped.ungroup("wbe"),
        "has gained entries": lambda: grouped.ungroup("web", whole=True),
        "at least one entry": lambda: grouped.ungroup("web"),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(SkilldeskError, match=message):
            mistake()
    assert grouped.collections() == {"sales": ["slides"], "web": ["slides"]}


def test_membership_outlasts_other_changes_to_an_entry(stocked):
    first = stocked.admit("slides")
    web = stocked.group("web", "slides")
    stocked.change("slides", "Make decks.")
    renaming = stocked.admit("slides", name="decks")
    stocked.group("sales", "decks")
    stocked.undo(renaming.sequence)
    assert stocked.collections() == {"sales": ["slides"], "web": ["slides"]}

    stocked.admit("slides", name="decks")
    stocked.undo(web.sequence)
    assert stocked.collections() == {"sales": ["decks"]}
    stocked.roll_back("decks", first.sequence)
    assert stocked.collections() == {"sales": ["slides"]}
    assert [check.status for check in doctor._register(stocked.desk)] == ["ok"]


def test_a_revocation_leaves_the_emptied_collections(grouped):
    grouped.revoke("slides")
    assert grouped.collections() == {"sales": [], "web": []}


def test_undoing_a_revocation_revives_no_removed_collection(grouped):
    revocation = grouped.revoke("slides")
    grouped.ungroup("sales", whole=True)
    grouped.undo(revocation.sequence)
    assert grouped.collections() == {"web": ["slides"]}
