"""Backing up and restoring. A backup is a SQLite file, whichever database it came from or goes back into."""

import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection
from sqlmodel import select

from skilldesk.errors import SkilldeskError
from skilldesk.export import known
from skilldesk.export.folder import head_in, holds_our_export
from skilldesk.export.kept_revocations import hear_database, kept_revocations
from skilldesk.export.key import signing_secret
from skilldesk.store.copying import copy_rows, copy_to_file
from skilldesk.store.database import Database, engine_for, plain_errors
from skilldesk.store.desk import Desk
from skilldesk.store.schema import all_tables, migrate, stored_format
from skilldesk.store.tables import Entry, now

# What a command leaves behind just by looking at an empty database.
_NOT_DATA = ("lease", "marker", "indexreport", "pick")


def back_up(db: Database, file: Path) -> Path:
    file = file / f"skilldesk-{now():%Y%m%dT%H%M%S}.db" if file.is_dir() else file
    if file.exists():
        raise SkilldeskError(f"{file} exists already. Choose another name; a backup overwrites nothing.")
    # Or a key made later would be lost with the database, and every laptop would refuse the next.
    signing_secret(db)
    copy_to_file(db, file)
    return file


def take_over_exports(desk: Desk) -> None:
    """After a restore into another home: the exports that the backup knows of, and that are on this disk."""
    for status in known.statuses(desk):
        if holds_our_export(desk, status.folder) and status.folder not in known.exports_here(desk):
            known.remember(desk.home, status.folder, status.selection)


def revoked_since(desk: Desk) -> dict[str, str]:
    """After a restore: the digest of each entry that this home or an export here knows to have been revoked."""
    revocations = kept_revocations(desk.home)
    with desk.db.read() as session:
        hear_database(revocations, session)
        served = dict(session.exec(select(Entry.name, Entry.digest)).all())
    for folder in known.exports_here(desk):
        if holds_our_export(desk, folder) and (head := head_in(folder)):
            revocations.hear(head.withdrawn, head.turns)
    return {name: digest for name, digest in served.items() if digest in revocations.standing}


def restore(desk: Desk, file: Path) -> dict[str, int]:
    """Returns the number of rows in each table. It is one transaction, and the backup is only read."""
    if not file.is_file():
        raise SkilldeskError(f"There is no backup at {file}. Check the path.")
    with tempfile.TemporaryDirectory(dir=desk.home.folder) as scratch:
        engine = engine_for(Path(shutil.copyfile(file, Path(scratch, file.name))), 1)
        try:
            with file.open("rb") as opened:
                if opened.read(15) != b"SQLite format 3" or not stored_format(engine):
                    raise SkilldeskError(f"{file} is not a skilldesk backup. Use a file from `skilldesk backup`.")
            migrate(engine)
            with desk.db.write() as session, plain_errors(engine), engine.connect() as source:
                return _fill(source, session.connection())
        finally:
            engine.dispose()


def _fill(source: Connection, target: Connection) -> dict[str, int]:
    for table in all_tables().sorted_tables:
        if table.name in _NOT_DATA:
            target.execute(table.delete())
        elif target.execute(table.select().limit(1)).first():
            raise SkilldeskError("This database is not empty. Restore into a new SKILLDESK_HOME or database.")
    return copy_rows(all_tables(), source, target)
