"""Which entries a request may be routed to."""

from collections.abc import Collection
from dataclasses import dataclass

from skilldesk.router.entry import IndexEntry
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import CostClass

_COSTS = {cost: place for place, cost in enumerate(CostClass)}


@dataclass(frozen=True)
class Policy:
    options: RouterSettings
    withdrawn: Collection[str] = frozenset()
    intent: str = ""
    only: Collection[str] | None = None

    def serves(self, name: str) -> bool:
        return name not in self.withdrawn and (self.only is None or name in self.only)

    def affords(self, entry: IndexEntry) -> bool:
        if _COSTS[entry.cost_class] <= _COSTS[self.options.tier]:
            return True
        opted_in = entry.name in self.options.opt_in or entry.cost_class in self.options.opt_in
        return opted_in and entry.cost_class != CostClass.MEDIUM

    def suggests(self, entry: IndexEntry) -> bool:
        return (
            not entry.user_only
            and self.serves(entry.name)
            and entry.name not in self.options.never
            and self.affords(entry)
            and (not self.intent or not entry.intents or self.intent in entry.intents)
        )
