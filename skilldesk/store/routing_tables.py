"""What routing tells the queue."""

from datetime import datetime

from sqlmodel import Field

from skilldesk.store.tables import Numbered, now


class MissedRequest(Numbered, table=True):
    """A request that got no entry, and that this waiting skill would have served. Its text is not kept here."""

    at: datetime = Field(default_factory=now, index=True)
    skill_id: int = Field(foreign_key="skill.id", ondelete="CASCADE", index=True)
