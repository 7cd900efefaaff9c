"""What decides whether a team can use a skill. It is the same for every team."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class FactKind(StrEnum):
    # What it is for.
    PRODUCT = "product"
    # What it presupposes.
    PAID_SERVICE = "paid-service"
    PROGRAM = "program"
    MCP_SERVER = "mcp-server"
    OPERATING_SYSTEM = "operating-system"
    # How often it is needed.
    DAILY_WORK = "daily-work"
    SET_UP = "set-up"
    # What following it can do.
    CHANGES = "changes"
    EXPOSES = "exposes"
    # A request that should not trigger it.
    NOT_FOR = "not-for"


PRESUPPOSED = (FactKind.PAID_SERVICE, FactKind.PROGRAM, FactKind.MCP_SERVER, FactKind.OPERATING_SYSTEM)


@dataclass(frozen=True)
class SkillFact:
    kind: FactKind
    # A name, or a few words.
    text: str
    # The words that show it, which were found at this place.
    quote: str
    file: str
    line: int
    # Of a product: "5", "3.12", "17+" or "2-3".
    versions: tuple[str, ...] = ()


def of_kinds(facts: Iterable[SkillFact], *kinds: FactKind) -> list[SkillFact]:
    return [fact for fact in facts if fact.kind in kinds]
