from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from skilldesk.errors import SkilldeskError
from skilldesk.skills.text import Json


@dataclass(frozen=True)
class Prompt:
    system: str
    message: str
    reply_shape: type[BaseModel]
    most_output_tokens: int


class Usage(NamedTuple):
    fresh: int = 0
    output: int = 0
    cache_written: int = 0
    cache_read: int = 0


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage
    # Why the model gave no whole answer, such as a refusal.
    failure: str = ""


class Backend(Protocol):
    def body(self, prompt: Prompt) -> dict[str, Json]:
        """Exactly what would be sent."""

    def complete(self, prompt: Prompt) -> Completion:
        """One call, never repeated. Raises JudgeStopped, CallFailed or TryAgain."""


class TryAgain(Exception):
    """`error` is raised if it keeps happening."""

    def __init__(self, error: SkilldeskError, *, may_be_charged: bool = False, wait: float | None = None) -> None:
        self.error, self.may_be_charged, self.wait = error, may_be_charged, wait


class JudgeStopped(SkilldeskError):
    """No call can succeed until something is put right."""


class CallFailed(SkilldeskError):
    """The service gave no reply about this skill, so no attempt is used up."""
