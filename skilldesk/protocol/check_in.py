"""What a laptop tells its server after a sync. It holds no prompt, path or file."""

from datetime import date, timedelta
from typing import Annotated

from pydantic import BaseModel, Field

# A server that takes check-ins sends this header with its register, so that no other host is ever told anything.
INVITATION = "skilldesk-check-in"
# A server that has no token sends this header when it turns another machine away.
HAS_NO_TOKEN = "skilldesk-has-no-token"
# How many hex digits of a digest are sent.
DIGEST_LENGTH = 16
# For how many weeks picks, uses and spending are reported.
WEEKS = 13
# How many folders that are no longer synced one check-in may name.
MOST_GONE = 100
RandomId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Name = Annotated[str, Field(min_length=1, max_length=200)]
ShortDigest = Annotated[str, Field(pattern=rf"^[0-9a-f]{{{DIGEST_LENGTH}}}$")]
Dollars = Annotated[float, Field(ge=0, le=10**6)]
Count = Annotated[int, Field(ge=0, le=10**6)]


class CheckIn(BaseModel):
    """Every value is a total, never an increase, so a check-in that is lost or repeated does no harm."""

    folder: RandomId = Field(description="Of the synced folder. Whoever knows it can speak for that folder.")
    machine: RandomId = Field(description="Shared by one user's folders, which have one log of picks.")
    serial: int = Field(ge=0, lt=2**62, description="Rises with each check-in. A lower or equal one is ignored.")
    label: str = Field(min_length=1, max_length=200)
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


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def recent_weeks(today: date) -> list[date]:
    """Return their Mondays, oldest first."""
    return [monday_of(today) - timedelta(weeks=back) for back in reversed(range(WEEKS))]
