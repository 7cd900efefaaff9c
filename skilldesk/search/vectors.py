"""Candidates' vectors, and finding the nearest. They fill in over time, and what lacks one is matched by its words."""

import math
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skilldesk.home import Home
from skilldesk.queue.rows import CandidateSummary
from skilldesk.settings.routing import RouterSettings
from skilldesk.text.embedder import Embedder, Vectors, load_embedder, model_name, similarities
from skilldesk.text.vector_store import StoredVector, VectorStore, key_of
from skilldesk.text.words import spaced_name

# The opening says what a skill is for. The rest is mostly trigger phrases, and would treble the cost.
_OPENING_CHARACTERS = 240
# A queue is long, so each dimension is rounded to one byte. Hardly any is over a half.
_BYTE_SCALE = 254
# How many of the roughly nearest are compared exactly, for each that is asked for.
_CHECKED_FOR_EACH = 5


def _text_of(row: CandidateSummary) -> str:
    return f"{spaced_name(row.name)}: {row.description}"[:_OPENING_CHARACTERS]


def _rounded(stored: Collection[StoredVector]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(vector.data for vector in stored), np.int8).reshape(len(stored), -1)


def _decoded(stored: Collection[StoredVector]) -> Vectors:
    return np.divide(_rounded(stored), _BYTE_SCALE, dtype=np.float32)


def _signs(vectors: NDArray[np.int8 | np.float32]) -> NDArray[np.uint64]:
    """Returns one bit for each dimension: a row for each 64 dimensions, and a column for each vector."""
    padded = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


class CandidateVectors:
    """Copies of a skill have one text, so they share a vector, which names the first of them to be embedded."""

    def __init__(self, file: Path, model: str, embedder: Embedder) -> None:
        self._file = file
        self._model = f"{model} in bytes"
        self._embedder = embedder
        self.of_text = lru_cache(1000)(embedder.embed)
        self._lock = threading.Lock()
        # Held in memory for every stored vector, in the order of writing.
        self._keys = np.empty(0, np.int64)
        self._signs: NDArray[np.uint64] = np.empty(0, np.uint64)

    def _store(self) -> closing[VectorStore]:
        return closing(VectorStore(self._file))

    def _read(self, rows: Iterable[CandidateSummary]) -> dict[int, StoredVector]:
        """Returns what is stored for each row, by the row's id."""
        keys = {row.id: key_of(self._model, _text_of(row)) for row in rows}
        with self._store() as store:
            found = store.read(keys.values())
        return {number: found[key] for number, key in keys.items() if key in found}

    def stored(self, rows: Sequence[CandidateSummary]) -> dict[int, Vectors]:
        found = self._read(rows)
        return dict(zip(found, _decoded(found.values()), strict=True)) if found else {}

    def lacking(self, rows: Sequence[CandidateSummary]) -> list[CandidateSummary]:
        found = self._read(rows)
        return [row for row in rows if row.id not in found]

    def add(self, rows: Sequence[CandidateSummary], seconds: float = math.inf) -> None:
        """Embeds those that lack a vector, in order, until the time is up."""
        deadline = time.monotonic() + seconds
        ids_by_text: dict[str, int] = {}
        for row in self.lacking(rows):
            ids_by_text.setdefault(_text_of(row), row.id)
        with self._store() as store:
            for text, number in ids_by_text.items():
                if time.monotonic() >= deadline:
                    break
                rounded = np.rint(self._embedder.embed(text) * _BYTE_SCALE).clip(-127, 127)
                store.write(self._model, text, rounded.astype(np.int8).tobytes(), number)

    def keep_only(self, ids: Collection[int]) -> None:
        """Drops the vectors of deleted candidates. A copy that shared one gets its own in its turn."""
        kept = {0, *ids}
        with self._store() as store:
            store.delete([key for key, candidate in store.candidates_by_key().items() if candidate not in kept])

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Returns candidates' ids, nearest first."""
        with self._lock, self._store() as store:
            self._load_new(store)
            keys = self._roughly_nearest(vector, _CHECKED_FOR_EACH * count)
            found = list(store.read(keys).values())
            if len(found) < len(keys):
                # Some have been deleted, so the next search loads afresh.
                self._keys = self._keys[:0]
        if not found:
            return []
        order = np.argsort(-similarities(_decoded(found), vector))
        return [found[place].candidate for place in order[:count]]

    def _load_new(self, store: VectorStore) -> None:
        while new := store.read_after(self._model, int(self._keys[-1]) if self._keys.size else 0):
            signs = _signs(_rounded(new))
            self._signs = np.hstack([self._signs, signs]) if self._keys.size else signs
            self._keys = np.append(self._keys, [vector.key for vector in new])

    def _roughly_nearest(self, vector: Vectors, count: int) -> list[int]:
        """Returns keys. Comparing signs alone finds the neighbourhood at a thirtieth of the cost."""
        if self._keys.size <= count:
            return list(self._keys.tolist())
        distances = np.zeros(self._keys.size, np.uint16)
        for others, own in zip(self._signs, _signs(vector[None]), strict=True):
            distances += np.bitwise_count(others ^ own)
        return list(self._keys[np.argpartition(distances, count)[:count]].tolist())


_opened = cache(CandidateVectors)


def open_candidate_vectors(home: Home, options: RouterSettings) -> CandidateVectors | None:
    """Returns None while the model is not on this disk."""
    embedder = load_embedder(options)
    return _opened(home.embeddings, model_name(options), embedder) if embedder else None
