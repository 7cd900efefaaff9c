"""Loading whole rows of one table. Each keyword is a column, with the value that it must have."""

from typing import TypeVar

from sqlalchemy import ColumnElement, inspect
from sqlmodel import Session, SQLModel, select

Row = TypeVar("Row", bound=SQLModel)
Condition = ColumnElement[bool] | bool


def find_one(session: Session, table: type[Row], *conditions: Condition, **values: object) -> Row | None:
    return session.exec(select(table).where(*conditions).filter_by(**values)).first()


def find_all(session: Session, table: type[Row], *conditions: Condition, **values: object) -> list[Row]:
    """The rows come in the order of their primary key, which for numbered rows is oldest first."""
    query = select(table).where(*conditions).filter_by(**values)
    return list(session.exec(query.order_by(*inspect(table, raiseerr=True).primary_key)))
