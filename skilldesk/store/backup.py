"""A backup is a SQLite file, whichever database it came from and whichever it goes back into."""

import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection, MetaData, func, select, text
from sqlmodel import SQLModel

from skilldesk.errors import SkilldeskError
from skilldesk.store.desk import Desk, engine_for, plain_errors
from skilldesk.store.schema import migrate, stored_format

# What a command leaves behind just by looking at an empty database.
_NOT_DATA = ("lease", "marker", "indexreport", "pick")


def back_up(desk: Desk, file: Path) -> None:
    if file.exists():
        raise SkilldeskError(f"{file} exists already. Choose another name; a backup overwrites nothing.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as scratch:
        draft = Path(scratch, "draft.db")
        if desk.is_postgres:
            engine = engine_for(draft, 1)
            migrate(engine, stored_format(desk.engine))
            with desk.read() as session, plain_errors(engine), engine.begin() as target:
                # Reflected, because a backup made before an upgrade has the tables of an older format.
                tables = MetaData()
                tables.reflect(target)
                tables.remove(tables.tables["alembic_version"])
                _copy(tables, session.connection(), target)
            engine.dispose()
        else:
            with plain_errors(desk.engine), desk.engine.connect() as connection:
                connection.connection.cursor().execute("VACUUM INTO ?", (str(draft),))
        draft.chmod(0o600)
        draft.rename(file)


def restore(desk: Desk, file: Path) -> dict[str, int]:
    """Returns the number of rows in each table. It is one transaction, and the backup is only read."""
    if not file.is_file():
        raise SkilldeskError(f"There is no backup at {file}. Check the path.")
    with tempfile.TemporaryDirectory(dir=desk.home) as scratch:
        engine = engine_for(Path(shutil.copyfile(file, Path(scratch, file.name))), 1)
        try:
            with file.open("rb") as opened:
                if opened.read(15) != b"SQLite format 3" or not stored_format(engine):
                    raise SkilldeskError(f"{file} is not a skilldesk backup. Use a file from `skilldesk backup`.")
            migrate(engine)
            with desk.write() as session, plain_errors(engine), engine.connect() as source:
                return _fill(source, session.connection())
        finally:
            engine.dispose()


def _fill(source: Connection, target: Connection) -> dict[str, int]:
    for table in SQLModel.metadata.sorted_tables:
        if table.name in _NOT_DATA:
            target.execute(table.delete())
        elif target.execute(select(table).limit(1)).first():
            raise SkilldeskError("This database is not empty. Restore into a new SKILLDESK_HOME or database.")
    return _copy(SQLModel.metadata, source, target)


def _copy(tables: MetaData, source: Connection, target: Connection) -> dict[str, int]:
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
