"""Backing up and restoring. A backup is a SQLite file, whichever database it came from or goes back into."""

import shlex
import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection, func
from sqlmodel import select

from skilldesk.errors import SkilldeskError
from skilldesk.export.folder import exports_here
from skilldesk.export.key import signing_secret
from skilldesk.store.copying import copy_rows, copy_to_file
from skilldesk.store.database import Database, engine_for, plain_errors
from skilldesk.store.desk import Desk
from skilldesk.store.schema import all_tables, migrate, stored_format
from skilldesk.store.tables import Decision, Entry, now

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


def lost_revocations(desk: Desk) -> str:
    """A warning for after a restore. Only an export that is not yet refreshed can name them."""
    with desk.db.read() as session:
        newest = session.exec(select(func.max(Decision.at))).one()
        restored = set(session.exec(select(Entry.name)))
    known = {row.name for head in exports_here(desk) for row in head.revoked} & restored
    if known:
        names = shlex.join(sorted(known))
        return f"This backup brings back what was revoked since. Revoke it again: `skilldesk revoke {names}`."
    since = f" after {newest:%Y-%m-%d %H:%M} UTC" if newest else ""
    return f"Any revocation made{since} is lost; repeat it. Laptops that saw one refuse to sync, and name it."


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
