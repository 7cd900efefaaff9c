"""Who is asking, and from which entries they want an answer."""

from dataclasses import dataclass
from enum import StrEnum


class EntrySource(StrEnum):
    # The register or, on a laptop, what was synced from it.
    TEAM = "team"
    # Every skill and subagent that the agent has on disk.
    INSTALLED = "installed"
    # The team's entries if there are any, and otherwise what is installed.
    TEAM_OR_INSTALLED = "either"


@dataclass(frozen=True)
class Caller:
    project: str = "."
    # Empty when it is not known which agent is asking.
    agent: str = ""
    scope: EntrySource = EntrySource.TEAM
