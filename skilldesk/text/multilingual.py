"""The multilingual encoder: a BERT, run with numpy so that no machine needs torch."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from skilldesk.text.embedder import Vectors

FILES = ("tokenizer.json", "config.json", "model.safetensors")
_MOST_TOKENS = 128
_WORD_START = "▁"
_WORD_VECTORS = "embeddings.word_embeddings.weight"


class MultilingualEncoder:
    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer, Truncation

        tokenizer, config, weights = (folder / name for name in FILES)
        file: Any = safe_open(weights, framework="numpy")
        # Four fifths of the file are word vectors, of which a request needs a few, so those stay on the disk.
        self._word_vectors = file.get_slice(_WORD_VECTORS)
        self._weights: dict[str, Vectors] = {name: file.get_tensor(name) for name in set(file.keys()) - {_WORD_VECTORS}}
        self._config = json.loads(config.read_bytes())
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._truncation = Truncation(_MOST_TOKENS)

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[: _MOST_TOKENS * 12], padding=None, truncation=self._truncation).ids)

    def piece(self, token: int) -> str:
        """Returns a token's letters, after a space if it starts a word."""
        return (self._tokenizer.id_to_token(token) or "").replace(_WORD_START, " ")

    def states(self, texts: list[list[int]]) -> Vectors:
        """Returns a vector for each token of each text. The texts must have equally many tokens."""
        x = np.array([[self._word_vectors[token] for token in tokens] for tokens in texts])
        x += self._weights["embeddings.position_embeddings.weight"][: len(texts[0])]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._normed(x, "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attention(x, layer)
            x = self._normed(x + self._dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            inner = _gelu(self._dense(x, f"{layer}.intermediate.dense"))
            x = self._normed(x + self._dense(inner, f"{layer}.output.dense"), f"{layer}.output")
        return x

    def _attention(self, x: Vectors, layer: str) -> Vectors:
        by_head = (*x.shape[:2], self._config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(x, f"{layer}.attention.self.{part}").reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        attended: Vectors = shares / shares.sum(axis=-1, keepdims=True) @ value
        return attended.swapaxes(1, 2).reshape(x.shape)

    def _dense(self, x: Vectors, name: str) -> Vectors:
        # Unlike `@`, this is one matrix product for all the texts.
        return np.tensordot(x, self._weights[f"{name}.weight"].T, 1) + self._weights[f"{name}.bias"]

    def _normed(self, x: Vectors, name: str) -> Vectors:
        standard: Vectors = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-12)
        return standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Vectors) -> Vectors:
    """This is the usual approximation, since numpy has no error function."""
    result: Vectors = 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))
    return result
