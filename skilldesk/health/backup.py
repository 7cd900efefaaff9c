"""Backing up and restoring. A backup is a SQLite file, whichever database it came from or goes back into."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection
from sqlmodel import col, select

from skilldesk.errors import SkilldeskError
from skilldesk.export import tracking
from skilldesk.export.folder import head_in, holds_our_export
from skilldesk.export.kept_revocations import known_revocations
from skilldesk.export.key import signing_secret
from skilldesk.export.versions import register_changes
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


@dataclass(frozen=True)
class LostWithdrawal:
    name: str
    digest: str
    # The decision that left the newest version which may still be served, if there is one.
    fallback: int | None


def lost_withdrawals(desk: Desk) -> list[LostWithdrawal]:
    """Return the restored entries that this home, or an export on this disk, knows to have been withdrawn since."""
    with desk.db.read() as session:
        revocations = known_revocations(desk.home, session)
        entries = session.exec(select(Entry).order_by(col(Entry.name))).all()
        changes = register_changes(session).values()
    for folder in {*tracking.exports_here(desk), *(status.folder for status in tracking.statuses(desk))}:
        head = head_in(folder)
        if head and holds_our_export(desk, folder):
            revocations.merge(head.withdrawn, head.stamps)
    revoked = revocations.standing
    fallbacks = {
        skill: change.sequence
        for change in changes
        for skill, after in change.afters.items()
        if after.digest not in revoked
    }
    lost = [entry for entry in entries if entry.digest in revoked]
    return [LostWithdrawal(entry.name, entry.digest, fallbacks.get(entry.skill_id)) for entry in lost]


def exports_left_behind(desk: Desk) -> list[str]:
    """Return the command that takes over each export of another home, which trying a backup must not touch."""
    return [status.command for status in tracking.statuses(desk) if status.folder not in tracking.exports_here(desk)]


def restore(desk: Desk, file: Path) -> dict[str, int]:
    """Return the number of rows in each table. It is one transaction, and the backup is only read."""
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
