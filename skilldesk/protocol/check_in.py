"""What a laptop tells its server after a sync. It holds no prompt, path or file."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from pydantic import BaseModel, Field

# A server that takes check-ins sends this header with its register, so that no other host is ever told anything.
INVITATION = "skilldesk-check-in"
# A server that has no token sends this header when it turns another machine away.
HAS_NO_TOKEN = "skilldesk-has-no-token"
# With its register, a server names the time zone in which the team's weeks begin.
ZONE = "skilldesk-zone"
# How many hex digits of a digest are sent.
DIGEST_LENGTH = 16
# For how many weeks picks, uses and spending are reported.
WEEKS = 13
# How many folders that are no longer synced one check-in may name.
MOST_GONE = 100
RandomId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Name = Annotated[str, Field(min_length=1, max_length=200)]
ShortDigest = Annotated[str, Field(pattern=rf"^[0-9a-f]{{{DIGEST_LENGTH}}}$")]
Word = Annotated[str, Field(pattern=r"^[a-z-]{1,40}$")]
Dollars = Annotated[float, Field(ge=0, le=10**6)]
Count = Annotated[int, Field(ge=0, le=10**6)]


class CheckIn(BaseModel):
    """Every value is a total, never an increase, so a check-in that is lost or repeated does no harm."""

    folder: RandomId = Field(description="Of the synced folder. Whoever knows it can speak for that folder.")
    machine: RandomId = Field(description="Shared by one user's folders, which have one log of picks.")
    serial: int = Field(ge=0, lt=2**62, description="Rises with each check-in. A lower or equal one is ignored.")
    label: str = Field(min_length=1, max_length=200)
    agents: list[Word] = Field(default=[], max_length=20, description="Those that read the folder.")
    client_version: Annotated[str, Field(pattern=r"^[\w.+-]{0,40}$")] = ""
    sequence: int = Field(ge=0, lt=2**31, description="Of the register that it last synced.")
    collections: list[Name] = Field(default=[], max_length=1000)
    held: dict[Name, ShortDigest] = Field(description="Each entry's name, and the start of its digest.")
    committed: list[ShortDigest] = Field(default=[], description="What is revoked, but still in git's last commit.")
    picks: dict[date, dict[Name, Count]] = Field(default={}, max_length=WEEKS + 1, description="By each week's Monday.")
    uses: dict[date, dict[Name, Count]] = Field(
        default={}, max_length=WEEKS + 1, description="How often an agent loaded each slug, by each week's Monday."
    )
    decider_usd: dict[date, Dollars] = Field(default={}, max_length=WEEKS + 1, description="By each week's Monday.")
    gone: list[RandomId] = Field(default=[], max_length=MOST_GONE, description="Its folders that are no longer synced.")


class Departure(BaseModel):
    """The laptop has taken the team's entries out of these folders, and will not check in for them again."""

    machine: RandomId
    folders: list[RandomId] = Field(max_length=10_000)
    pinned: list[RandomId] = Field(default=[], max_length=10_000, description="Folders that keep what they hold.")


def label_parts(label: str) -> tuple[str, str]:
    """Return the laptop's own label, and what a check-in adds about its folder: an agent's name, or "a repository"."""
    found = re.fullmatch(r"(.+) \((a repository|claude-code|codex|cursor|copilot|gemini)\)", label)
    return (found[1], found[2]) if found else (label, "")


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def weeks_anywhere() -> list[date]:
    """Return the recent weeks of every time zone, in which today may be yesterday or tomorrow."""
    today = datetime.now(UTC).date()
    return sorted({*recent_weeks(today - timedelta(1)), *recent_weeks(today + timedelta(1))})


def recent_weeks(today: date) -> list[date]:
    """Return their Mondays, oldest first."""
    return [monday_of(today) - timedelta(weeks=back) for back in reversed(range(WEEKS))]
