"""Copying every row of a database into another."""

import tempfile
from pathlib import Path

from sqlalchemy import Connection, MetaData, func, select, text

from skilldesk.store.database import Database, engine_for, plain_errors
from skilldesk.store.schema import migrate, stored_format


def copy_to_file(db: Database, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as scratch:
        draft = Path(scratch, "draft.db")
        if db.is_postgres:
            engine = engine_for(draft, 1)
            migrate(engine, stored_format(db.engine))
            with db.read() as session, plain_errors(engine), engine.begin() as target:
                # Reflected, because a backup made before an upgrade has the tables of an older format.
                tables = MetaData()
                tables.reflect(target)
                tables.remove(tables.tables["alembic_version"])
                copy_rows(tables, session.connection(), target)
            engine.dispose()
        else:
            with plain_errors(db.engine), db.engine.connect() as connection:
                connection.connection.cursor().execute("VACUUM INTO ?", (str(draft),))
        draft.chmod(0o600)
        draft.rename(file)


def copy_rows(tables: MetaData, source: Connection, target: Connection) -> dict[str, int]:
    if source.dialect.name == "postgresql":
        source.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
    counts = {}
    for table in tables.sorted_tables:
        if table.name != "lease":
            counts[table.name] = 0
            rows = source.execute(select(table).execution_options(yield_per=20 if table.name == "blob" else 1000))
            for batch in rows.mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in batch])
                counts[table.name] += len(batch)
    for table in tables.sorted_tables if target.dialect.name == "postgresql" else []:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            target.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
    _carry_candidate_numbers(source, target)
    return counts


def _carry_candidate_numbers(source: Connection, target: Connection) -> None:
    """A purged candidate's number is never used again, or an old link would lead to another skill."""
    sequence = func.pg_get_serial_sequence("candidate", "id")
    if source.dialect.name == "postgresql":
        last = source.scalar(select(func.pg_sequence_last_value(sequence))) or 0
    else:
        last = source.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'candidate'")) or 0
    if target.dialect.name == "postgresql":
        target.execute(select(func.setval(sequence, max(last, 1), last > 0)))
    else:
        target.execute(text("DELETE FROM sqlite_sequence WHERE name = 'candidate'"))
        target.execute(text("INSERT INTO sqlite_sequence VALUES ('candidate', :last)"), {"last": last})
