"""SQLite or PostgreSQL: connections, transactions and their failures."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, ProgrammingError
from sqlalchemy.pool import ConnectionPoolEntry
from sqlmodel import Session

from skilldesk.errors import DatabaseFailed, SkilldeskError

if TYPE_CHECKING:
    import psycopg

# The key of PostgreSQL's advisory lock, which spells "skil".
_WRITERS_LOCK = 0x736B696C
# A laptop that falls asleep in the middle of a write must not hold up the whole team.
_IDLE_WRITER_SECONDS = 60
# So that a connection to a machine that has vanished fails in half a minute instead of hours.
_KEEP_ALIVE = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4, "tcp_user_timeout": 30_000}

_LOCKED = "Another process holds the lock; try again when it is done, or raise lock_seconds"
_DISK_FAILED = "The disk is full or failing; free some space and try again"
_DAMAGED = "Move the file aside and run `skilldesk restore` on a backup"
_UNREACHABLE = "Check database_url, and that the database can be reached and written"
# By SQLite's primary result code, or by PostgreSQL's SQLSTATE.
_FIXES = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_FULL: _DISK_FAILED,
    sqlite3.SQLITE_IOERR: _DISK_FAILED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    "55P03": _LOCKED,
    "53100": _DISK_FAILED,
    "58030": _DISK_FAILED,
    "42501": "Connect as the role that owns the database",
}


def is_postgres(database: Engine | Connection) -> bool:
    return database.dialect.name == "postgresql"


def engine_for(database: str | Path, lock_seconds: float) -> Engine:
    """A path is a SQLite file, and a string is the URL of a PostgreSQL database."""
    if isinstance(database, Path):
        return _sqlite_engine(database, lock_seconds)
    try:
        return _postgres_engine(make_url(database), lock_seconds)
    except (ArgumentError, ValueError):
        raise SkilldeskError("Bad setting database_url: write postgresql://USER@HOST/NAME, or leave it out.") from None
    except ImportError:
        raise SkilldeskError("PostgreSQL needs the postgres extra. Install skilldesk again as '.[postgres]'.") from None


def _sqlite_engine(file: Path, lock_seconds: float) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": lock_seconds, "isolation_level": None},
        max_overflow=-1,
    )
    event.listen(engine, "connect", _set_up_sqlite)
    event.listen(engine, "begin", _begin_on_sqlite)
    return engine


def _postgres_engine(url: URL, lock_seconds: float) -> Engine:
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ValueError
    # The rest of the password would be taken for the host, and shown in messages.
    if "@" in f"{url.host}{url.database}":
        raise SkilldeskError("Bad setting database_url: write each @ in the password as %40.")

    def begin(connection: Connection) -> None:
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql(
                f"SET LOCAL lock_timeout = {int(lock_seconds * 1000)}; "
                f"SET LOCAL idle_in_transaction_session_timeout = '{_IDLE_WRITER_SECONDS}s'"
            )
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 10, "client_encoding": "utf8", **_KEEP_ALIVE},
        pool_pre_ping=True,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _require_utf8)
    event.listen(engine, "begin", begin)
    return engine


def _require_utf8(connection: "psycopg.Connection", _: ConnectionPoolEntry) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise SkilldeskError(
            f"The database's encoding is {encoding}, which cannot hold every skill. "
            "Make one with `createdb --encoding UTF8 --template template0 NAME`."
        )


def _set_up_sqlite(connection: sqlite3.Connection, _: ConnectionPoolEntry) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")


def _begin_on_sqlite(connection: Connection) -> None:
    # A plain BEGIN that later writes fails at once, without waiting, if another writer got in first.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")


@contextmanager
def plain_errors(engine: Engine) -> Iterator[None]:
    """Turn the database's failures into one line with a fix. A fault in our own SQL is left as it is."""
    try:
        yield
    except (DatabaseError, sqlite3.DatabaseError) as error:
        original = getattr(error, "orig", error)
        if is_postgres(engine):
            where = f"{engine.url.database} on {engine.url.host}"
            code = getattr(original, "sqlstate", None)
        else:
            where = f"{engine.url.database}"
            code = getattr(original, "sqlite_errorcode", 0) & 0xFF
        if isinstance(error, IntegrityError | ProgrammingError) and code not in _FIXES:
            raise
        cause = str(original).strip().splitlines()[0]
        fix = _FIXES.get(code, _UNREACHABLE)
        raise DatabaseFailed(f"The database {where} failed: {cause}. {fix}. Nothing was lost.") from None


class Database:
    def __init__(self, address: str | Path, lock_seconds: float) -> None:
        self.engine = engine_for(address, lock_seconds)
        self.is_postgres = is_postgres(self.engine)
        self._lock_seconds = lock_seconds

    def read(self) -> AbstractContextManager[Session]:
        """A reader has one consistent view, and blocks nobody."""
        return self._transaction(writes=False)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Writers take turns on both databases, so sequence numbers are in commit order."""
        with self._transaction(writes=True) as session:
            yield session
            session.commit()

    def write_through_outage(self, change: Callable[[Session], None]) -> None:
        """Keep trying to store a result that cost money or time.

        A lost connection may hide a commit, so `change` must be repeatable.
        """
        deadline = time.monotonic() + self._lock_seconds
        while True:
            try:
                with self.write() as session:
                    change(session)
                return
            except DatabaseFailed:
                if not self.is_postgres or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Session]:
        with (
            plain_errors(self.engine),
            self.engine.connect().execution_options(writes=writes) as connection,
            Session(connection, expire_on_commit=False) as session,
        ):
            session.connection()
            yield session
