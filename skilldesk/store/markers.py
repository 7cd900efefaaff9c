"""Cursors and other small values that outlive a process."""

from typing import Any

from sqlmodel import Session

from skilldesk.store.tables import Marker


def marker(session: Session, name: str) -> dict[str, Any]:
    row = session.get(Marker, name)
    return dict(row.value) if row else {}


def set_marker(session: Session, name: str, value: dict[str, Any]) -> None:
    session.merge(Marker(name=name, value=value))
