import pytest

from skilldesk.search.find import find
from skilldesk.search.word_index import open_word_index
from skilldesk.shortlist.background_embedding import drop_deleted, fill_vectors
from skilldesk.store.desk import open_desk
from skilldesk.text.vector_store import VectorStore
from tests.support import skills, write

pytestmark = pytest.mark.usefixtures("searchable")


def names(desk, text):
    return [row.name for row in find(desk, text)]


def test_the_command_finds_by_meaning(cli, model):
    assert cli.json("search", "newsletter for shoppers")[0]["name"] == "launch-emails"


def test_without_the_model_a_technology_is_found_by_any_spelling(setting):
    setting(router_model="/absent")
    assert names(open_desk(), "efcore") == ["ef-queries"]


def test_the_text_is_not_a_query_language(setting):
    setting(router_model="/absent")
    assert names(open_desk(), 'AND "(*\x01') == []


def test_a_candidate_that_came_after_the_last_search_is_found(cli, desk, tmp_path):
    assert names(desk, "zebra") == []
    cli("crawl", write(tmp_path / "more", skills("zebra")))
    assert names(desk, "zebra")[0] == "zebra"


def test_a_damaged_keyword_index_is_made_again(cli, desk, tmp_path):
    names(desk, "apex")
    (desk.home.queue_index / "words-1/meta.json").write_text("damaged")
    cli("crawl", write(tmp_path / "more", skills("zebra")))
    assert names(desk, "apex-triggers")[0] == "apex-triggers"


def test_damaged_vectors_leave_the_search_to_words(model, desk):
    assert not fill_vectors(desk, 60)
    desk.home.embeddings.write_bytes(b"damaged" * 100)
    assert names(desk, "apex-triggers")[0] == "apex-triggers"
    assert not fill_vectors(desk, 60)
    assert names(desk, "newsletter for shoppers")[0] == "launch-emails"


def test_deleted_candidates_are_dropped_from_both_indexes(cli, model, desk):
    fill_vectors(desk, 60)
    assert names(desk, "apex")
    cli("sources", "purge", 1, "--yes")
    drop_deleted(desk)
    assert not any(VectorStore(desk.home.embeddings).candidates_by_key().values())
    with desk.db.read() as session:
        assert open_word_index(desk.home, session).keywords.searcher.num_docs == 0
    assert names(desk, "apex") == []


def test_an_earlier_releases_vector_file_is_removed(desk):
    write(desk.home.queue_index, {"0123456789ab.vectors": "old"})
    fill_vectors(desk, 0)
    assert not list(desk.home.queue_index.glob("*.vectors"))
