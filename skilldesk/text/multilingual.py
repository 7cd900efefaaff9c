"""The multilingual encoder: a BERT that numpy runs straight from its safetensors file."""

import json
import math
from pathlib import Path

import numpy as np

from skilldesk.text.embedder import Vectors

FILES = ("tokenizer.json", "config.json", "model.safetensors")
_MOST_TOKENS = 128
_WORD_START = "▁"


def _mapped_weights(file: Path) -> dict[str, Vectors]:
    """Mapped and not read: four fifths of the file are word vectors, of which a request needs a few."""
    data = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: data[start:][slice(*tensor["data_offsets"])].view(np.float32).reshape(tensor["shape"])
        for name, tensor in json.loads(data[8:start].tobytes()).items()
        if tensor.get("dtype") == "F32"
    }


class MultilingualEncoder:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer, config, weights = (folder / name for name in FILES)
        self._weights = _mapped_weights(weights)
        shape = json.loads(config.read_bytes())
        self._layers: int = shape["num_hidden_layers"]
        self._heads: int = shape["num_attention_heads"]
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._truncation = Truncation(_MOST_TOKENS)

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[: _MOST_TOKENS * 12], padding=None, truncation=self._truncation).ids)

    def piece(self, token: int) -> str:
        """A token's letters, after a space where it starts a word."""
        return (self._tokenizer.id_to_token(token) or "").replace(_WORD_START, " ")

    def states(self, tokens: list[list[int]]) -> Vectors:
        """A vector for each token of each text. The texts must be equally long."""
        ids = np.array(tokens)
        texts, length = ids.shape
        x = (
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][:length]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        x = self._normed(x.reshape(texts * length, -1), "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            query, key, value = (
                self._dense(x, f"{layer}.attention.self.{part}").reshape(texts, length, self._heads, -1).swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) / math.sqrt(query.shape[-1])
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            attended = (shares / shares.sum(axis=-1, keepdims=True) @ value).swapaxes(1, 2).reshape(x.shape)
            x = self._normed(x + self._dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            inner = _gelu(self._dense(x, f"{layer}.intermediate.dense"))
            x = self._normed(x + self._dense(inner, f"{layer}.output.dense"), f"{layer}.output")
        return x.reshape(texts, length, -1)

    def _dense(self, x: Vectors, name: str) -> Vectors:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, x: Vectors, name: str) -> Vectors:
        standard: Vectors = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-12)
        return standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Vectors) -> Vectors:
    """The usual approximation, as numpy has no error function."""
    result: Vectors = 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))
    return result
