"""The steps that migrations are written in. Released migrations use them, so what they do must never change."""

from collections.abc import Sequence
from typing import Any

from alembic import op
from sqlalchemy import Column, ColumnElement, DateTime, PrimaryKeyConstraint
from sqlalchemy.schema import SchemaItem
from sqlalchemy.types import TypeEngine

ColumnType = TypeEngine[Any] | type[TypeEngine[Any]]
Time = DateTime(timezone=True)


def create_table(
    table: str,
    *items: SchemaItem,
    primary_key: Sequence[str] = ("id",),
    nullable: Sequence[str] = (),
    indexed: Sequence[str] = (),
    sqlite_autoincrement: bool = False,
    **types: ColumnType,
) -> None:
    """Each other keyword is a column with its type. `items` are constraints, and columns with special options."""
    columns = [Column(name, kind, nullable=name in nullable, index=name in indexed) for name, kind in types.items()]
    op.create_table(
        table, *items, *columns, PrimaryKeyConstraint(*primary_key), sqlite_autoincrement=sqlite_autoincrement
    )


def add_column(table: str, name: str, kind: ColumnType, default: str | ColumnElement[bool]) -> None:
    op.add_column(table, Column(name, kind, nullable=False, server_default=default))


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"
