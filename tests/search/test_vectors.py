from types import SimpleNamespace

import numpy as np
import pytest

from skilldesk.search.vectors import CandidateVectors

ROWS = [SimpleNamespace(id=number, name="skill", description=str(number)) for number in range(1, 201)]


def embed(text):
    """Gives a direction of its own to each text that ends in a number."""
    vector = np.random.default_rng(int(text.rpartition(" ")[2])).normal(size=384).astype(np.float32)
    return vector / np.linalg.norm(vector)


@pytest.fixture
def open_vectors(tmp_path):
    """Each call stands for another process."""
    return lambda: CandidateVectors(tmp_path / "embeddings.db", "model", SimpleNamespace(embed=embed))


def test_the_nearest_comes_first_among_what_others_have_added(open_vectors):
    reader = open_vectors()
    for rows in (ROWS[:100], ROWS[100:]):
        open_vectors().add(rows)
        assert reader.nearest(embed(rows[7].description), 3)[0] == rows[7].id


def test_copies_share_a_vector(open_vectors):
    vectors = open_vectors()
    vectors.add(ROWS[:1])
    copy = SimpleNamespace(**vars(ROWS[0]) | {"id": 999})
    assert vectors.lacking([copy, ROWS[1]]) == [ROWS[1]]
    assert vectors.stored([copy])[999] @ embed("1") > 0.99


def test_nothing_is_embedded_once_the_time_is_up(open_vectors):
    open_vectors().add(ROWS, seconds=0)
    assert open_vectors().lacking(ROWS) == ROWS


def test_a_reader_follows_what_another_has_dropped(open_vectors):
    reader = open_vectors()
    reader.add(ROWS)
    reader.nearest(embed("1"), 1)
    open_vectors().keep_only([199, 200])
    assert 1 not in reader.nearest(embed("1"), 2)
    assert sorted(reader.nearest(embed("1"), 2)) == [199, 200]
