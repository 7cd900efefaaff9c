"""What the hook asks a router, in this process or another, and what it gets back."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from skilldesk.router.entry import IndexEntry, Outcome, Result


class Scope(StrEnum):
    # The register or, on a laptop, what was synced from it.
    TEAM = "team"
    INSTALLED = "installed"
    TEAM_OR_INSTALLED = "either"


@dataclass(frozen=True)
class Workplace:
    project: str = "."
    # Empty when it is not known which agent is asking.
    agent: str = ""
    scope: Scope = Scope.TEAM


@dataclass(frozen=True)
class Picked:
    result: Result
    # Each with the path or address of its main file.
    entries: list[IndexEntry]
    # Picks among the user's own skills are nobody else's business, and are not logged.
    is_teams: bool = True

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> "Picked":
        known = IndexEntry.__dataclass_fields__
        entries = [IndexEntry(**{key: entry[key] for key in entry if key in known}) for entry in sent["entries"]]
        return cls(read_result(sent["result"]), entries, sent["is_teams"])


def read_result(sent: dict[str, Any]) -> Result:
    result = Result(**{key: sent[key] for key in sent if key in Result.__dataclass_fields__})
    return replace(result, outcome=Outcome(result.outcome))
