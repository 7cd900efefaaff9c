"""What an entry can be, and the fields by which it is routed."""

from dataclasses import dataclass, field, fields
from enum import StrEnum


class Kind(StrEnum):
    SKILL = "skill"
    AGENT = "agent"
    MCP_TOOL = "mcp-tool"
    DOC = "doc"


class CostClass(StrEnum):
    """Cheapest first."""

    LIGHT = "light"
    MEDIUM = "medium"
    HEAVY = "heavy"
    PREMIUM = "premium"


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
