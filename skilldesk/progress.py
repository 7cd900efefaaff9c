"""How long work says how far it is, without knowing who shows that."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Count:
    activity: str
    done: int
    total: int

    def __str__(self) -> str:
        return f"{self.activity}: {self.done:,} of {self.total:,}"


# Takes a line of text where there is nothing to count.
Progress = Callable[[Count | str], None]


def quietly(_: Count | str) -> None:
    pass
