"""What a teammate sends to suggest a skill, and what they are told of it."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from skilldesk.text.display import counted, one_line

_MOST_NAMED = 5


class Proposal(BaseModel):
    source: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    by: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class SuggestedSkill(BaseModel):
    id: int
    name: str
    state: str
    # The curator's, where teammates may read it.
    reason: str = ""

    @property
    def outcome(self) -> str:
        reason = f" ({one_line(self.reason)})" if self.reason else ""
        return f"{one_line(self.name, 60)}: {self.state}{reason}"


class SuggestionRow(BaseModel):
    id: int
    at: datetime
    by: str
    # Whether the name is from a sign-in or a person's own token.
    is_verified: bool = False
    source: str
    reason: str
    crawled: bool
    awaits_curator: bool = False
    problem: str
    skills: list[SuggestedSkill]

    @property
    def outcome(self) -> str:
        if self.problem:
            return f"Not read: {self.problem}"
        if not self.skills:
            return "No skill was queued from it." if self.crawled else "Not crawled yet."
        parts = [skill.outcome for skill in self.skills[:_MOST_NAMED]]
        if others := self.skills[_MOST_NAMED:]:
            parts.append(f"and {counted(len(others), 'other')}")
        return "; ".join(parts)
