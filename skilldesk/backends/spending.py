"""Caps on spending: the most that a call can cost is set aside, the call is made, and its real cost is settled.

Caps differ only in where they count: the judge's in the database, a trial's in memory, and a decider's in a file.
"""

from dataclasses import dataclass
from typing import Protocol

from skilldesk.backends.interface import Completion
from skilldesk.errors import SkilldeskError


class OverBudget(SkilldeskError):
    """The call might cost more than a cap has left. The message names the cap."""


@dataclass
class Charge:
    """What one call could have cost and did cost, in dollars."""

    most: float
    # None if it may have been charged and no reply says how much. The most then stays set aside.
    cost: float | None = 0
    completion: Completion | None = None


class Cap(Protocol):
    def set_aside(self, usd: float) -> bool:
        """Returns False if the call must wait for others that are under way. Raises OverBudget."""

    def settle(self, charge: Charge) -> None: ...


def fits(usd: float, left: float, under_way: float, cap_reached: str) -> bool:
    """Says whether a call fits now. Raises OverBudget if it would not even once the calls under way gave all back."""
    # A free call fits any cap, even one that has been lowered below what is spent.
    if not usd:
        return True
    if usd > left + under_way:
        raise OverBudget(cap_reached)
    return usd <= left
