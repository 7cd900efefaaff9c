"""The fields by which an entry is routed."""

from dataclasses import dataclass, field, fields

from skilldesk.skills.entry import CostClass, Kind


@dataclass(frozen=True)
class RoutedEntry:
    """The index and the export extend this, and the register has a column for each field."""

    name: str
    description: str
    kind: Kind = Kind.SKILL
    slug: str = ""
    digest: str = ""
    intents: list[str] = field(default_factory=list)
    cost_class: CostClass = CostClass.LIGHT
    examples: list[str] = field(default_factory=list)
    # Requests that sound like its job and should not trigger it, from its verdict.
    not_for: list[str] = field(default_factory=list)
    user_only: bool = False
    collections: list[str] = field(default_factory=list)
    # The names of the entries that it requires. It has no column, since it changes with the others.
    needs: list[str] = field(default_factory=list)


ROUTED_FIELDS = {item.name for item in fields(RoutedEntry)}
