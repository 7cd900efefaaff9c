"""The shape of a model's reply about a skill. The model is sent these classes' schema, docstrings included."""

from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    OnErrorOmit,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from skilldesk.skills.entry import CostClass
from skilldesk.text.display import Json

# Services do not promise the letter case of a choice.
_ANY_CASE = BeforeValidator(lambda value: str(value).lower())
_NO_FACTS: dict[str, Json] = {"products": [], "presupposes": [], "use": None, "effects": [], "not_for": []}


class Quoted(BaseModel):
    quote: str
    file: str


class Grade(Quoted):
    reason: str
    level: Literal[1, 2, 3, 4, 5]


class Concern(BaseModel):
    concern: str
    quote: str = Field(description="The words that show it, exactly as written. Empty if there are none.")
    file: str


class Product(Quoted, coerce_numbers_to_str=True):
    name: str
    versions: list[str]


class Prerequisite(Quoted):
    kind: Annotated[Literal["paid-service", "program", "mcp-server", "operating-system"], _ANY_CASE]
    name: str


class Frequency(Quoted):
    kind: Annotated[Literal["daily-work", "set-up"], _ANY_CASE]


class Effect(Quoted):
    kind: Annotated[Literal["changes", "exposes"], _ANY_CASE]
    what: str


class NearMiss(Quoted):
    request: str


def _as_concern(given: Json) -> Json:
    # A team's own rubric may ask for bare sentences.
    return {"concern": given, "quote": "", "file": ""} if isinstance(given, str) else given


class Grading(BaseModel):
    description: Grade
    knowledge: Grade
    steps: Grade
    concision: Grade
    freshness: Grade
    summary: str
    concerns: list[Annotated[Concern, BeforeValidator(_as_concern)]]
    better_description: str
    intents: list[str]
    cost_class: Annotated[CostClass, _ANY_CASE]
    examples: list[str]
    products: list[OnErrorOmit[Product]]
    presupposes: list[OnErrorOmit[Prerequisite]]
    use: Frequency | None
    effects: list[OnErrorOmit[Effect]]
    not_for: list[OnErrorOmit[NearMiss]]

    # Not every server enforces the schema, and a verdict with bad facts or none is still a verdict.
    @field_validator(*_NO_FACTS, mode="wrap")
    @classmethod
    def _facts_may_be_bad(cls, given: Json, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
        try:
            return validate(given)
        except ValidationError:
            return _NO_FACTS[info.field_name or ""]

    @model_validator(mode="before")
    @classmethod
    def _facts_may_be_missing(cls, given: Json) -> Json:
        return _NO_FACTS | given if isinstance(given, dict) else given
