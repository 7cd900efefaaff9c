"""Creating and upgrading the schema."""

from pathlib import Path

from sqlalchemy import Engine, MetaData, inspect
from sqlmodel import SQLModel

from skilldesk.errors import SkilldeskError
from skilldesk.store.database import is_postgres, plain_errors

MIGRATIONS = Path(__file__).with_name("migrations")


def formats() -> list[str]:
    """List every format that this release opens, oldest first."""
    # From the file names, since Alembic is slow to import.
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9][0-9][0-9][0-9]_*.py"))


def all_tables() -> MetaData:
    # A table is known only once its module has been imported.
    from skilldesk.store import tables, team_tables, trial_tables  # noqa: F401

    return SQLModel.metadata


def stored_format(engine: Engine) -> str:
    """Return the database's format, or '' if it is empty. One from a newer release is refused."""
    with plain_errors(engine), engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return ""
        found = str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
    if found not in formats():
        raise SkilldeskError(
            f"The database has format {found}, from a newer release of skilldesk; this one reads up to "
            f"{formats()[-1]}. It has not been touched. Upgrade skilldesk."
        )
    return found


def migrate(engine: Engine, target: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    is_sqlite = not is_postgres(engine)
    with plain_errors(engine), engine.connect().execution_options(writes=True) as connection:
        if is_sqlite:
            driver = connection.connection.cursor()
            # So that the file shrinks when bytes are pruned. It can be chosen only while the file is empty.
            driver.execute("PRAGMA auto_vacuum = FULL")
            driver.execute("PRAGMA journal_mode = WAL")
            # Altering a table recreates it, which would delete its children.
            driver.execute("PRAGMA foreign_keys = OFF")
        with connection.begin():
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, target)
            if is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise SkilldeskError("The upgrade would break references between rows, so it was not made.")
    engine.dispose()
