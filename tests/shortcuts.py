"""Work that most tests repeat is done once a process. The programs that tests start take none of these shortcuts."""

import os
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import typer.main

from skilldesk.store import schema
from skilldesk.text.embedder import Embedder
from tests.programs import AMBIENT, OFFLINE

_dialects = {}
_statements = {}


def compile_statements_once(db):
    """Each test has an engine of its own, and compiling the same statements again is much of a short test's time."""
    if not db.is_postgres:
        db.engine.dialect = _dialects.setdefault("sqlite", db.engine.dialect)
        db.engine.update_execution_options(compiled_cache=_statements)


def build_commands_once(patch):
    patch.setattr(typer.main, "get_command", cache(typer.main.get_command))


def embed_each_text_once(patch):
    embed = cache(Embedder.embed)
    patch.setattr(Embedder, "embed", lambda embedder, text: embed(embedder, text).copy())


def migrate_once(patch, folder):
    """A new SQLite database is a copy of the first that was made. An upgrade always runs."""
    migrate, migrations, first = schema.migrate, schema.MIGRATIONS, folder / "migrated.db"

    def migrate_or_copy(engine, target="head"):
        is_usual = engine.dialect.name == "sqlite" and target == "head" and migrations == schema.MIGRATIONS
        if not is_usual or _size(Path(engine.url.database)):
            migrate(engine, target)
        elif first.exists():
            engine.dispose()
            copy_database(first, engine.url.database)
        else:
            migrate(engine)
            copy_database(engine.url.database, first)

    patch.setattr(schema, "migrate", migrate_or_copy)


def _size(path):
    return path.stat().st_size if path.exists() else 0


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
        reader.backup(writer)


class PrebuiltHomes:
    def __init__(self, folder):
        self._folder = folder

    def fill(self, home, name, build):
        """Copy what `build` made for an earlier test, unless this one has settings or a home of its own."""
        changed = {key for key, value in os.environ.items() if key.startswith(AMBIENT) and value != OFFLINE.get(key)}
        kept = self._folder / name
        if home.exists() or changed != {"SKILLDESK_HOME"}:
            build()
        elif kept.exists():
            shutil.copytree(kept, home, symlinks=True)
        else:
            build()
            shutil.copytree(home, kept, symlinks=True, ignore=shutil.ignore_patterns("*.db-wal", "*.db-shm"))
            copy_database(home / "skilldesk.db", kept / "skilldesk.db")
