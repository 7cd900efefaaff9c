"""Copying every row of a database into another."""

import tempfile
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, column, func, select, table, text

from skilldesk.store.columns import as_stored
from skilldesk.store.database import Database, engine_for, is_postgres, plain_errors
from skilldesk.store.schema import migrate, stored_format


def copy_to_file(db: Database, file: Path) -> None:
    """Write a consistent copy as a SQLite file, which appears only once it is complete."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as scratch:
        draft = Path(scratch, "draft.db")
        if db.is_postgres:
            _copy_from_postgres(db, draft)
        else:
            with plain_errors(db.engine), db.engine.connect() as connection:
                connection.connection.cursor().execute("VACUUM INTO ?", (str(draft),))
        draft.chmod(0o600)
        draft.rename(file)


def _copy_from_postgres(db: Database, file: Path) -> None:
    engine = engine_for(file, lock_seconds=1)
    migrate(engine, stored_format(db.engine))
    with db.read() as session, plain_errors(engine), engine.begin() as target:
        # Reflected, because a backup made before an upgrade has the tables of an older format.
        tables = MetaData()
        tables.reflect(target, only=lambda name, _: name != "alembic_version")
        copy_rows(tables, session.connection(), target)
    engine.dispose()


def copy_rows(tables: MetaData, source: Connection, target: Connection) -> dict[str, int]:
    """Copy every table but the leases, and return how many rows each has."""
    if is_postgres(source):
        source.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
    counts = {each.name: _copy_table(each, source, target) for each in tables.sorted_tables if each.name != "lease"}
    _carry_candidate_numbers(source, target)
    return counts


def _copy_table(declared: Table, source: Connection, target: Connection) -> int:
    # Read as a record, an old value would gain today's fields, and the decisions' chain would no longer match.
    types = {each.name: as_stored(each.type) for each in declared.columns}
    stored = table(declared.name, *(column(name, kind) for name, kind in types.items()))
    count = 0
    rows = source.execute(select(stored).execution_options(yield_per=20 if stored.name == "blob" else 1000))
    for batch in rows.mappings().partitions():
        target.execute(stored.insert(), list(map(dict, batch)))
        count += len(batch)
    numbered = declared.autoincrement_column
    if is_postgres(target) and numbered is not None:
        sequence = func.pg_get_serial_sequence(declared.name, numbered.name)
        target.execute(select(func.setval(sequence, func.coalesce(func.max(numbered), 0) + 1, False)))
    return count


def _carry_candidate_numbers(source: Connection, target: Connection) -> None:
    """A purged candidate's number is never used again, or an old link would lead to another skill."""
    sequence = func.pg_get_serial_sequence("candidate", "id")
    if is_postgres(source):
        last = source.scalar(select(func.pg_sequence_last_value(sequence))) or 0
    else:
        last = source.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'candidate'")) or 0
    if is_postgres(target):
        target.execute(select(func.setval(sequence, max(last, 1), last > 0)))
    else:
        target.execute(text("DELETE FROM sqlite_sequence WHERE name = 'candidate'"))
        target.execute(text("INSERT INTO sqlite_sequence VALUES ('candidate', :last)"), {"last": last})
