import sqlite3
from contextlib import closing

import pytest

from skilldesk.text.vector_store import VectorStore, key_of


@pytest.fixture
def store(tmp_path):
    with closing(VectorStore(tmp_path / "embeddings.db")) as opened:
        yield opened


def test_each_model_has_its_own_vector_for_a_text(store):
    store.write("one", "text", b"1")
    store.write("two", "text", b"2")
    found = store.read([key_of("two", "text"), key_of("two", "other")])
    assert [vector.data for vector in found.values()] == [b"2"]


def test_a_reader_takes_up_where_it_left_off(store):
    for model, text in (("one", "a"), ("two", "b"), ("one", "c")):
        store.write(model, text, text.encode())
    assert [vector.data for vector in store.read_after("one", 0)] == [b"a", b"c"]
    assert [vector.data for vector in store.read_after("one", key_of("one", "a"))] == [b"c"]


def test_a_damaged_file_is_started_again(store, tmp_path):
    (tmp_path / "embeddings.db").write_bytes(b"damaged" * 100)
    assert store.read([1]) == {}
    store.write("one", "text", b"1")
    assert store.read([key_of("one", "text")])


def test_a_file_that_cannot_be_made_fails_nothing(tmp_path):
    (tmp_path / "file").touch()
    store = VectorStore(tmp_path / "file" / "embeddings.db")
    store.write("one", "text", b"1")
    assert store.read([key_of("one", "text")]) == {}


def test_an_earlier_releases_table_is_dropped(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "embeddings.db")) as database:
        database.execute("CREATE TABLE vectors (key BLOB PRIMARY KEY, vector BLOB)")
        store.read([1])
        assert not database.execute("SELECT * FROM sqlite_master WHERE name = 'vectors'").fetchall()
