"""The one way to call a model: within caps on spending, and again when its fault may pass."""

import time
from collections.abc import Sequence
from contextlib import ExitStack

from skilldesk.backends.anthropic_api import AnthropicApi
from skilldesk.backends.choice import model_label
from skilldesk.backends.faults import CallFailed
from skilldesk.backends.interface import Backend, Completion, Prompt
from skilldesk.backends.openai_api import OpenAiApi
from skilldesk.backends.prices import Prices, size_of
from skilldesk.backends.spending import Cap, Charge, OverBudget
from skilldesk.backends.stopping import STOPPING
from skilldesk.settings.load import JudgeSettings

_LONGEST_WAIT_SECONDS = 30
_BYTES_A_TOKEN = 3


class Model:
    def __init__(self, settings: JudgeSettings, tries: int = 3) -> None:
        self.name = model_label(settings)
        self.prices = Prices.of(settings)
        self.backend: Backend = OpenAiApi(settings) if settings.backend == "openai" else AnthropicApi(settings)
        self._tries = tries

    def most_cost(self, prompt: Prompt) -> float:
        # No token is shorter than a byte.
        return self.prices.cost(0, prompt.most_output_tokens, cache_written=size_of(self.backend.body(prompt)))

    def likely_cost(self, prompt: Prompt, output_tokens: int) -> float:
        return self.prices.cost(size_of(self.backend.body(prompt)) // _BYTES_A_TOKEN, output_tokens)

    def complete(self, prompt: Prompt, *caps: Cap) -> Completion:
        """Every try counts against all of the caps. Raises OverBudget or CallFailed."""
        failures: list[CallFailed] = []
        while True:
            try:
                return self._call(prompt, caps)
            except OverBudget:
                if failures:
                    raise failures[-1] from None
                raise
            except CallFailed as failure:
                failures.append(failure)
                if not failure.is_retryable or len(failures) == self._tries:
                    raise
                wait = 2 ** len(failures) / 4 if failure.wait is None else failure.wait
                STOPPING.wait(min(wait, _LONGEST_WAIT_SECONDS))

    def _call(self, prompt: Prompt, caps: Sequence[Cap]) -> Completion:
        charge = Charge(self.most_cost(prompt))
        with ExitStack() as settling:
            for cap in caps:
                while not cap.set_aside(charge.most):
                    time.sleep(0.1)
                settling.callback(cap.settle, charge)
            charge.cost = None
            try:
                charge.completion = self.backend.complete(prompt)
            except CallFailed as failure:
                if failure.usage:
                    charge.cost = self.prices.cost(*failure.usage)
                elif not failure.may_be_charged:
                    charge.cost = 0
                raise
            charge.cost = self.prices.cost(*charge.completion.usage)
            return charge.completion
