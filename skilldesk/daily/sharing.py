"""Handing a stage's work to workers, when there are any."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import TypeVar

from pydantic import TypeAdapter

from skilldesk.daily.report import Stage
from skilldesk.progress import Progress
from skilldesk.store.desk import Desk

T = TypeVar("T")


def share_out(
    desk: Desk, stage: Stage, ids: Sequence[int], shape: type[T], take: Callable[[T], bool], progress: Progress
) -> Sequence[int]:
    """Gives each worker's result to `take`, until that returns False. Returns the ids that are left to be done here."""
    if ids and desk.db.is_postgres and find_spec("procrastinate"):
        from skilldesk.daily import workers

        if workers.any_alive(desk.db):
            read = TypeAdapter(shape).validate_python
            return workers.hand_out(desk, stage, ids, lambda result: take(read(result)), progress)
    return ids
