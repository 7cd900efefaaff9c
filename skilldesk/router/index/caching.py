"""Keeping the results of a method, without keeping its object alive."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Concatenate, ParamSpec, TypeVar, cast

_Owner = TypeVar("_Owner")
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def cached_method(
    owner: _Owner, method: Callable[Concatenate[_Owner, _Arguments], _Result], size: int
) -> Callable[_Arguments, _Result]:
    """A cache of a bound method would form a cycle, and keep a replaced index's files open until a full collection."""
    cached = lru_cache(size)(partial(method, weakref.proxy(owner)))
    return cast(Callable[_Arguments, _Result], cached)
