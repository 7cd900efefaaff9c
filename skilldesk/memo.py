"""Results that are slow to work out, kept in a file by what they were made from."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

# So that undoing a revocation works nothing out again.
_MOST_UNUSED = 1000


class Memo:
    """It is only a cache, so no fault in its file fails the work."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._unsaved: dict[bytes, bytes] = {}
        self._used: set[bytes] = set()
        self._database: sqlite3.Connection | None = None
        self.made = 0

    def get(self, name: str, make: Callable[[], bytes]) -> bytes:
        key = hashlib.sha256(name.encode(errors="replace")).digest()
        self._used.add(key)
        if key in self._unsaved:
            return self._unsaved[key]
        with self._forgiving():
            if row := self._connection().execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
                return bytes(row[0])
        value = self._unsaved[key] = make()
        self.made += 1
        # Often, because the hook may be stopped at its deadline and must do better next time.
        if self.made % 20 == 0:
            self.save()
        return value

    def save(self, *, prune: bool = False) -> None:
        """With `prune`, what was not asked for is dropped."""
        with self._forgiving(), closing(self._connection()) as database, database:
            self._database = None
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", self._unsaved.items())
            self._unsaved.clear()
            stored = database.execute("SELECT key FROM vectors") if prune and self._used else ()
            if len(unused := [row for row in stored if row[0] not in self._used]) > _MOST_UNUSED:
                database.executemany("DELETE FROM vectors WHERE key = ?", unused)

    def _connection(self) -> sqlite3.Connection:
        if not self._database:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(self._file, check_same_thread=False)
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            self._database = database
        return self._database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError):  # Full, read-only or locked.
            return
        except sqlite3.DatabaseError:
            self._database = None
            with suppress(OSError):
                self._file.unlink()
