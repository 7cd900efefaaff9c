import json
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from skilldesk.errors import SkilldeskError
from skilldesk.text.display import Json

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Prompt:
    system: str
    message: str
    # None asks for plain text.
    reply_shape: type[BaseModel] | None
    most_output_tokens: int

    @property
    def system_with_schema(self) -> str:
        """For a service that does not enforce a schema, or does not show it to the model."""
        if not self.reply_shape:
            return self.system
        schema = json.dumps(self.reply_shape.model_json_schema(), separators=(",", ":"))
        return f"{self.system}\n\nReply with one JSON object that follows this schema, and nothing else: {schema}"


class Usage(NamedTuple):
    fresh: int = 0
    output: int = 0
    cache_written: int = 0
    cache_read: int = 0

    @property
    def input(self) -> int:
        return sum(self) - self.output


CUT_OFF = "its reply was cut off."


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage
    # Why the model gave no whole answer, such as a refusal.
    failure: str = ""

    def read_as(self, shape: type[Shape]) -> Shape:
        """Raises ValueError unless it follows the schema. A model that is only asked for JSON may fence it."""
        return shape.model_validate_json(self.text.strip().removeprefix("```json").strip("`"))


class Backend(Protocol):
    def body(self, prompt: Prompt) -> dict[str, Json]:
        """Exactly what would be sent."""

    def complete(self, prompt: Prompt) -> Completion:
        """One call, never repeated, that ends by the deadline. Raises CallFailed."""


class CallFailed(SkilldeskError):
    """The service gave no answer. `wait` is how long it asked to be left alone."""

    def __init__(
        self, message: str, *, may_pass: bool = False, may_be_charged: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.may_pass, self.may_be_charged, self.wait = may_pass, may_be_charged, wait


class ServiceUnusable(CallFailed):
    """No call can succeed until something is put right."""


class NotFound(ServiceUnusable):
    """The service has no such model, address or batch."""


class TurnedDown(CallFailed):
    """The service will not take this request, which may be the fault of its text or of the account."""


class TooLate(CallFailed):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"No whole reply came within {seconds:g} s (judge.timeout_seconds).", may_be_charged=True)
