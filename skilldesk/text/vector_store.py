"""The one file that keeps what the embedding models have made of texts, by model and text."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
DROP TABLE IF EXISTS vectors;
CREATE TABLE IF NOT EXISTS embeddings (key INTEGER UNIQUE, candidate INTEGER, model INTEGER, data BLOB);
CREATE INDEX IF NOT EXISTS by_model ON embeddings (model);
"""
_ROWS_AT_ONCE = 10_000
_MOST_UNUSED = 1000


class StoredVector(NamedTuple):
    key: int
    # The candidate that the text describes, or 0 for an entry's text.
    candidate: int
    data: bytes


def key_of(model: str, text: str) -> int:
    digest = hashlib.sha256(f"{model}\n{text}".encode(errors="replace")).digest()
    return int.from_bytes(digest[:8], signed=True)


class VectorStore:
    """It is only a cache, so no fault in its file fails the work. Each thread needs an instance of its own."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._database: sqlite3.Connection | None = None

    def read(self, keys: Iterable[int]) -> dict[int, StoredVector]:
        query = "SELECT key, candidate, data FROM embeddings WHERE key IN (SELECT value FROM json_each(?))"
        return {row[0]: StoredVector(*row) for row in self._run(query, json.dumps(list(keys)))}

    def read_after(self, model: str, key: int) -> list[StoredVector]:
        """Returns the next of a model's vectors in the order of writing, from the first if `key` is not there."""
        query = """SELECT key, candidate, data FROM embeddings
            WHERE model = ? AND rowid > coalesce((SELECT rowid FROM embeddings WHERE key = ?), 0)
            ORDER BY rowid LIMIT ?"""
        return [StoredVector(*row) for row in self._run(query, zlib.crc32(model.encode()), key, _ROWS_AT_ONCE)]

    def write(self, model: str, text: str, data: bytes, candidate: int = 0) -> None:
        query = "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?)"
        self._run(query, key_of(model, text), candidate, zlib.crc32(model.encode()), data)

    def candidates_by_key(self) -> dict[int, int]:
        return dict(self._run("SELECT key, candidate FROM embeddings"))

    def delete(self, keys: list[int]) -> None:
        self._run("DELETE FROM embeddings WHERE key IN (SELECT value FROM json_each(?))", json.dumps(keys))

    def delete_unused(self, used: set[int]) -> None:
        """Candidates' vectors stay. So do a few others, so that undoing a revocation works nothing out again."""
        unused = [key for key, candidate in self.candidates_by_key().items() if not candidate and key not in used]
        if len(unused) > _MOST_UNUSED:
            self.delete(unused)

    def close(self) -> None:
        """The next use opens the file again."""
        if self._database:
            self._database.close()
        self._database = None

    def _run(self, query: str, *values: object) -> list[Any]:
        try:
            if not self._database:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._database = sqlite3.connect(self._file, isolation_level=None, check_same_thread=False)
                self._database.executescript(_SCHEMA)
            return self._database.execute(query, values).fetchall()
        except (sqlite3.OperationalError, OSError):  # Full, read-only or locked.
            self.close()
        except sqlite3.DatabaseError:  # Damaged.
            self.close()
            with suppress(OSError):
                self._file.unlink()
        return []
