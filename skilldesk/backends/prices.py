"""What a call costs."""

import json
from typing import NamedTuple

from skilldesk.errors import SkilldeskError
from skilldesk.settings.load import JudgeSettings
from skilldesk.text.display import Json

# Dollars for a million tokens in and out, December 2026.
_PRICES = {
    "claude-haiku-5-5": (0.10, 0.50),
    "claude-haiku-4-5": (1, 5),
    "claude-sonnet-5-5": (2, 10),
    "claude-sonnet-5-6": (2, 10),
    "claude-opus-5-5": (4, 20),
    "claude-opus-5-6": (4, 20),
    "claude-fable-5-2": (8, 40),
}
DEAREST = max(_PRICES.values())
# As shares of the price of input.
_CACHE_WRITE = 1.25
_CACHE_READ = 0.1
_LONG_PROMPT_TOKENS = 100_000
# Bedrock and Vertex AI charge more for a call that is kept within a region.
_REGIONAL = 1.1


def listed_price(settings: JudgeSettings) -> tuple[float, float] | None:
    if settings.backend == "openai":
        return None
    factor = 1 if settings.backend == "anthropic" else _REGIONAL
    for name, (input_price, output_price) in _PRICES.items():
        # Bedrock puts `us.anthropic.` before a model's name, and Vertex AI may put a date after it.
        if name in settings.model:
            return factor * input_price, factor * output_price
    return None


class Prices(NamedTuple):
    input: float
    output: float
    long_prompt_factor: int

    @classmethod
    def of(cls, settings: JudgeSettings) -> "Prices":
        prices = settings.price_per_million or listed_price(settings)
        if not prices:
            raise SkilldeskError(
                f"The price of {settings.model} is not known, so the cap could not hold. "
                "Set judge.price_per_million = [input, output] in dollars; [0, 0] for a server of your own."
            )
        return cls(*prices, 5 if "claude-haiku-5-5" in settings.model else 1)

    def cost(self, fresh: int, output: int, cache_written: int = 0, cache_read: int = 0) -> float:
        factor = self.long_prompt_factor if fresh + cache_written + cache_read > _LONG_PROMPT_TOKENS else 1
        weighted = fresh + _CACHE_WRITE * cache_written + _CACHE_READ * cache_read
        return factor * (weighted * self.input + output * self.output) / 1e6


def size_of(body: Json) -> int:
    return len(json.dumps(body, ensure_ascii=False).encode())
