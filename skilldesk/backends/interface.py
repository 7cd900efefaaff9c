"""What is sent to a model, what comes back, and what every back end offers."""

import json
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from skilldesk.text.display import Json

Shape = TypeVar("Shape", bound=BaseModel)
CUT_OFF = "its reply was cut off."
MALFORMED = "its reply was not the JSON that was asked for."


@dataclass(frozen=True)
class Prompt:
    system: str
    message: str
    # None asks for plain text.
    reply_shape: type[BaseModel] | None
    most_output_tokens: int

    @property
    def system_with_schema(self) -> str:
        """The system prompt for a service that does not enforce a schema, or does not show it to the model."""
        if not self.reply_shape:
            return self.system
        schema = json.dumps(self.reply_shape.model_json_schema(), separators=(",", ":"))
        return f"{self.system}\n\nReply with one JSON object that follows this schema, and nothing else: {schema}"


class Usage(NamedTuple):
    """The tokens of one call."""

    fresh: int = 0
    output: int = 0
    cache_written: int = 0
    cache_read: int = 0

    @property
    def input(self) -> int:
        return sum(self) - self.output


@dataclass(frozen=True)
class Completion:
    # A reply that was cut off keeps its text. After any other failure this is empty.
    text: str
    usage: Usage
    # Why the model gave no whole answer, such as a refusal.
    failure: str = ""

    def read_as(self, shape: type[Shape]) -> Shape:
        """Raises ValueError unless the text follows the schema. A model that is only asked for JSON may fence it."""
        return shape.model_validate_json(self.text.strip().removeprefix("```json").strip("`"))


class Backend(Protocol):
    def body(self, prompt: Prompt) -> dict[str, Json]:
        """Returns exactly what would be sent."""

    def complete(self, prompt: Prompt) -> Completion:
        """Makes one call that may be charged, which is never repeated and ends by the deadline. Raises CallFailed."""
