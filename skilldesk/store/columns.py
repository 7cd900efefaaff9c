"""Columns that hold an enum as its plain word, and a typed record as JSON."""

from enum import StrEnum
from typing import Any, TypeVar

from pydantic import JsonValue, TypeAdapter
from pydantic_core import to_jsonable_python
from sqlalchemy import JSON, Dialect, TypeDecorator
from sqlalchemy.types import TypeEngine
from sqlmodel import AutoString, Field

T = TypeVar("T")


class _Word(TypeDecorator[StrEnum]):
    impl = AutoString
    cache_ok = True

    def __init__(self, words: type[StrEnum]) -> None:
        super().__init__()
        self.words = words

    def process_result_value(self, value: str | None, dialect: Dialect) -> StrEnum | None:
        return None if value is None else self.words(value)


class _Record(TypeDecorator[T]):
    impl = JSON
    cache_ok = True

    def __init__(self, shape: type[T]) -> None:
        super().__init__()
        # SQLAlchemy keys its cache by the attributes that are named as the arguments are.
        self.shape = shape
        self._adapter = TypeAdapter(shape)

    def process_bind_param(self, value: T | None, dialect: Dialect) -> Any:
        return to_jsonable_python(value)

    def process_result_value(self, value: JsonValue, dialect: Dialect) -> T | None:
        return None if value is None else self._adapter.validate_python(value)


def as_stored(kind: TypeEngine[Any]) -> TypeEngine[Any]:
    return JSON() if isinstance(kind, _Record) else kind


def word(words: type[StrEnum], default: StrEnum | None = None, *, index: bool = False) -> Any:
    """Declare a column that holds one of an enum's words."""
    return Field(default or ..., sa_type=_Word(words), index=index)


def record(shape: type[T]) -> Any:
    """Declare a JSON column, which starts empty. Replace its value to change it: an edit in place is not saved."""
    return Field(default_factory=lambda: shape(), sa_type=_Record(shape))
