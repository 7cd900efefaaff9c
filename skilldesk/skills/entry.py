"""What an entry can be, and its main file. The load hook needs these, so nothing slow is imported."""

from enum import StrEnum

SKILL_FILE = "SKILL.md"
# A subagent is a single file. Storing it under one name keeps its digest when it is moved.
AGENT_FILE = "AGENT.md"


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


def main_file(kind: Kind) -> str:
    return AGENT_FILE if kind == Kind.AGENT else SKILL_FILE
