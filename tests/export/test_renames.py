"""Names that are gone, and what laptops and plugins take in their place."""

import pytest

from skilldesk.export.contents import Selection, read_contents
from tests.laptop.publisher import held
from tests.support import write


@pytest.fixture
def grouped(stocked):
    stocked.admit("slides", "pdf-forms", "mastodon")
    stocked.group("office", "slides", "pdf-forms")
    return stocked


def register(curator, **selection):
    with curator.db.read() as session:
        return read_contents(session, curator.desk.settings.export, Selection(**selection)).register


def test_a_slug_leads_to_the_one_that_its_entry_has_now(grouped):
    grouped.edit("slides", name="decks")
    grouped.edit("decks", name="talks")
    assert register(grouped).renamed == {"slides": "talks", "decks": "talks"}
    assert register(grouped, names=["mastodon"]).renamed == {}
    grouped.edit("mastodon", name="slides")
    assert register(grouped).renamed == {"decks": "talks", "mastodon": "slides"}


def test_a_collection_that_is_made_again_under_another_name_is_renamed(grouped):
    grouped.group("papers", "slides", "pdf-forms")
    grouped.ungroup("office", "slides", "pdf-forms", whole=True)
    grouped.edit("mastodon", name="toots")
    grouped.ungroup("papers", "slides", "pdf-forms", whole=True)
    grouped.group("documents", "slides", "pdf-forms")
    assert register(grouped).former_collections == {"office": "documents", "papers": "documents"}


def test_any_other_collection_that_goes_has_no_successor_until_it_is_back(grouped):
    grouped.group("social", "slides", "mastodon")
    grouped.ungroup("office", "slides", "pdf-forms", whole=True)
    assert register(grouped).former_collections == {"office": None}
    grouped.undo()
    assert register(grouped).former_collections == {}


def test_a_laptop_follows_an_entry_and_a_collection_that_it_chose(cli, teammate, tmp_path):
    cli("sync", teammate.source, "--to", "mine", "--name", "mastodon", "--collection", "office")
    write(tmp_path, {"mine/mastodon/.env": "KEY=mine"})
    teammate.curator("edit", "mastodon", "--as", "toots", "--yes")
    teammate.curator("collection", "add", "papers", "slides", "pdf-forms", "--yes")
    teammate.curator("collection", "remove", "office", "--yes")
    assert cli("resync").err == ""
    assert held(tmp_path / "mine") == ["pdf-forms", "slides", "toots"]
    assert (tmp_path / "mine/toots/.env").read_text() == "KEY=mine"
