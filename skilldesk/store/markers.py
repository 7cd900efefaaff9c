"""Cursors and other small values that outlive a process."""

from typing import TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from sqlmodel import Session

from skilldesk.store.tables import Marker

T = TypeVar("T")


def marker(session: Session, name: str, shape: type[T]) -> T:
    """Read a marker. One that was never set has the shape's defaults."""
    row = session.get(Marker, name)
    return TypeAdapter(shape).validate_python(row.value if row else {})


def set_marker(session: Session, name: str, value: object) -> None:
    session.merge(Marker(name=name, value=to_jsonable_python(value)))
