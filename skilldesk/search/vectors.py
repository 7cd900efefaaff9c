"""Candidates' vectors, kept in the home. They fill in over time, and whatever lacks one is matched by its words.

A vector is filed under a hash of its text, so copies share one. The file grows a whole record at a time, and a reader
takes up where it left off.
"""

import hashlib
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from skilldesk.home import Home
from skilldesk.queue.rows import CandidateSummary
from skilldesk.settings.routing import RouterSettings
from skilldesk.text.embedder import Embedder, Vectors, load_embedder, model_name, similarities
from skilldesk.text.words import spaced_name

# The opening says what a skill is for. The rest is mostly trigger phrases, and would treble the cost.
_OPENING = 240
_CHUNK, _SCALE = 10_000, 254


def _key(row: CandidateSummary) -> int:
    text = f"{row.name}: {row.description[:_OPENING]}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


class CandidateVectors:
    def __init__(self, file: Path, embedder: Embedder) -> None:
        self._file, self._embedder, self._lock = file, embedder, threading.RLock()
        self.of_text = lru_cache(1000)(embedder.embed)
        self._size = len(self.of_text("size"))
        self._record = np.dtype([("key", "<i8"), ("id", "<i8"), ("vector", "i1", self._size)])
        self._forget(inode=0)

    def _forget(self, inode: int) -> None:
        self._inode, self._signs = inode, _signs(np.empty((0, self._size), np.int8))
        self._keys = self._order = np.empty(0, np.int64)

    def _chunks(self, start: int, end: int) -> Iterable[NDArray[np.void]]:
        for at in range(start, end, _CHUNK):
            yield np.fromfile(self._file, self._record, min(_CHUNK, end - at), offset=at * self._record.itemsize)

    def _catch_up(self) -> int:
        """Returns how many there are."""
        stat = self._file.stat() if self._file.exists() else None
        count, inode = (stat.st_size // self._record.itemsize, stat.st_ino) if stat else (0, 0)
        if count < len(self._keys) or inode != self._inode:
            self._forget(inode)
        if count > len(self._keys):
            read = [(some["key"].copy(), _signs(some["vector"])) for some in self._chunks(len(self._keys), count)]
            self._keys = np.concatenate([self._keys, *(keys for keys, _ in read)])
            self._signs = np.concatenate([self._signs, *(signs for _, signs in read)], axis=1)
            self._order = np.argsort(self._keys)
        return count

    def _places(self, rows: Sequence[CandidateSummary]) -> list[int]:
        """Where each is in the file, or -1."""
        with self._lock:
            if not (count := self._catch_up()):
                return [-1] * len(rows)
            keys = np.array([_key(row) for row in rows], np.int64)
            places = self._order[np.searchsorted(self._keys, keys, sorter=self._order) % count]
            return list(np.where(self._keys[places] == keys, places, -1).tolist())

    def _read(self, places: Iterable[int]) -> tuple[NDArray[np.int64], Vectors]:
        size, parts = self._record.itemsize, []
        with self._file.open("rb", buffering=0) as file:
            for place in places:
                file.seek(place * size)
                parts.append(file.read(size))
        records = np.frombuffer(b"".join(parts), self._record)
        return records["id"], np.divide(records["vector"], _SCALE, dtype=np.float32)

    def lacking(self, rows: Sequence[CandidateSummary]) -> list[CandidateSummary]:
        return [row for row, place in zip(rows, self._places(rows), strict=True) if place < 0]

    def stored(self, rows: Sequence[CandidateSummary]) -> dict[int, Vectors]:
        with self._lock:
            places = {row.id: at for row, at in zip(rows, self._places(rows), strict=True) if at >= 0}
            return dict(zip(places, self._read(places.values())[1], strict=True)) if places else {}

    def add(self, rows: Sequence[CandidateSummary], seconds: float = float("inf")) -> None:
        """Embeds, in order and for so long, those that lack a vector."""
        deadline, records = time.monotonic() + seconds, {}
        for row in self.lacking(rows):
            if (key := _key(row)) not in records and time.monotonic() < deadline:
                vector = self._embedder.embed(f"{spaced_name(row.name)}: {row.description}"[:_OPENING])
                records[key] = (key, row.id, np.clip(np.rint(vector * _SCALE), -127, 127))
        if records:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._file}.lock"), self._file.open("ab") as file:
                # A kill may have left part of a record.
                file.truncate(file.tell() - file.tell() % self._record.itemsize)
                file.write(np.array(list(records.values()), self._record).tobytes())

    def keep_only(self, ids: Collection[int]) -> None:
        """Drops the vectors of deleted candidates. A copy that shared one gets its own in its turn."""
        draft, kept = self._file.with_suffix(".draft"), np.fromiter(ids, np.int64)
        with FileLock(f"{self._file}.lock"), self._lock:
            count = self._catch_up()
            if all(np.isin(some["id"], kept).all() for some in self._chunks(0, count)):
                return
            with draft.open("wb") as file:
                file.writelines(some[np.isin(some["id"], kept)].tobytes() for some in self._chunks(0, count))
            draft.replace(self._file)

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Ids, nearest first. One bit a dimension finds the neighbourhood at a thirtieth of the cost."""
        with self._lock:
            if not (total := self._catch_up()):
                return []
            distances = np.zeros(total, np.uint16)
            for words, own in zip(self._signs, _signs(vector[None]), strict=True):
                distances += np.bitwise_count(words ^ own)
            ids, vectors = self._read(np.argpartition(distances, min(5 * count, total - 1))[: 5 * count + 1].tolist())
        return list(ids[np.argsort(-similarities(vectors, vector))[:count]].tolist())


def _signs(vectors: NDArray[np.int8 | np.float32]) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, and a column for each vector."""
    padded = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


_opened = cache(CandidateVectors)


def open_meanings(home: Home, options: RouterSettings) -> CandidateVectors | None:
    """None while the model is not on this disk."""
    embedder = load_embedder(options)
    name = hashlib.sha256(model_name(options).encode()).hexdigest()[:12]
    return _opened(home.queue_index / f"{name}.vectors", embedder) if embedder else None
