import math
from statistics import fmean, pstdev

import numpy as np
import pytest

from skilldesk.text.multilingual import MultilingualEncoder
from tests.text.tiny_bert import HEADS, LAYERS, random_weights, write_model

WIDTH = 8
WEIGHTS = random_weights(WIDTH)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return MultilingualEncoder(write_model(tmp_path_factory.mktemp("model"), WEIGHTS))


# BERT as its paper defines it, a number at a time and with the exact GELU. It shares no code with the encoder.
def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def dense(name, vector):
    return [
        dot(row, vector) + bias for row, bias in zip(WEIGHTS[f"{name}.weight"], WEIGHTS[f"{name}.bias"], strict=True)
    ]


def normed_sum(name, *vectors):
    total = [float(sum(column)) for column in zip(*vectors, strict=True)]
    scales = WEIGHTS[f"{name}.LayerNorm.weight"]
    biases = WEIGHTS[f"{name}.LayerNorm.bias"]
    return [(total[at] - fmean(total)) / pstdev(total) * scales[at] + biases[at] for at in range(WIDTH)]


def attend(layer, state, states):
    query = dense(f"{layer}.attention.self.query", state)
    keys = [dense(f"{layer}.attention.self.key", other) for other in states]
    values = [dense(f"{layer}.attention.self.value", other) for other in states]
    size = WIDTH // HEADS
    attended = []
    for start in range(0, WIDTH, size):
        head = slice(start, start + size)
        shares = [math.exp(dot(query[head], key[head]) / math.sqrt(size)) for key in keys]
        for at in range(start, start + size):
            attended.append(dot(shares, [value[at] for value in values]) / sum(shares))
    return dense(f"{layer}.attention.output.dense", attended)


def next_state(layer, state, states):
    state = normed_sum(f"{layer}.attention.output", state, attend(layer, state, states))
    inner = [x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in dense(f"{layer}.intermediate.dense", state)]
    return normed_sum(f"{layer}.output", state, dense(f"{layer}.output.dense", inner))


def reference_states(tokens):
    words, places, types = (
        WEIGHTS[f"embeddings.{table}_embeddings.weight"] for table in ("word", "position", "token_type")
    )
    states = [normed_sum("embeddings", words[token], places[place], types[0]) for place, token in enumerate(tokens)]
    for number in range(LAYERS):
        states = [next_state(f"encoder.layer.{number}", state, states) for state in states]
    return states


def test_the_states_are_those_of_a_bert(encoder):
    texts = [[0, 7, 8, 9, 1], [0, 5, 6, 4, 1]]
    np.testing.assert_allclose(encoder.states(texts), list(map(reference_states, texts)), atol=1e-3)


def test_a_piece_that_starts_a_word_has_a_space(encoder):
    assert list(map(encoder.piece, encoder.tokens("bitte formulare"))) == ["<s>", " bitte", " form", "ulare", "</s>"]


def test_a_long_text_is_cut_to_the_positions_that_the_model_has(encoder):
    assert encoder.states([encoder.tokens("bitte " * 1000)]).shape == (1, 128, WIDTH)
