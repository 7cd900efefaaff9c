"""What an entry can be."""

from typing import Literal

CostClass = Literal["light", "medium", "heavy", "premium"]
COST_CLASSES: tuple[CostClass, ...] = ("light", "medium", "heavy", "premium")
KINDS = ("skill", "agent", "mcp-tool", "doc")
