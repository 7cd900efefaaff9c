"""Anthropic's Message Batches: the same requests, answered within a day at half the price."""

from collections.abc import Mapping
from datetime import datetime
from itertools import takewhile
from typing import Any

from skilldesk.backends.anthropic_api import AnthropicApi, completion_of
from skilldesk.backends.faults import CallFailed
from skilldesk.backends.interface import Completion, Prompt

PRICE_SHARE = 0.5
_STATUSES = {"invalid_request_error": 400, "authentication_error": 401, "billing_error": 402, "not_found_error": 404}
# By each request's key.
Results = dict[str, Completion | CallFailed]


class AnthropicBatches(AnthropicApi):
    """Every method raises CallFailed."""

    def send(self, prompts: Mapping[str, Prompt]) -> str:
        requests = [{"custom_id": key, "params": self.body(prompt)} for key, prompt in prompts.items()]
        return self.call(lambda client: str(client.messages.batches.create(requests=requests).id))

    def made_since(self, moment: datetime, size: int) -> list[str]:
        """Returns the ids of the account's batches of that many requests."""

        def ids(client: Any) -> list[str]:
            recent = takewhile(lambda batch: batch.created_at >= moment, client.messages.batches.list(limit=100))
            return [batch.id for batch in recent if sum(batch.request_counts.to_dict().values()) == size]

        return self.call(ids)

    def results(self, batch_id: str) -> Results | None:
        """Returns None until the batch has ended. A request that failed or expired was not charged."""

        def read(client: Any) -> Results | None:
            if client.messages.batches.retrieve(batch_id).processing_status != "ended":
                return None
            return {line.custom_id: self._outcome(line.result) for line in client.messages.batches.results(batch_id)}

        return self.call(read)

    def _outcome(self, result: Any) -> Completion | CallFailed:
        if result.type == "succeeded":
            return completion_of(result.message)
        if result.type != "errored":
            return CallFailed(f"Its request in the batch {'expired' if result.type == 'expired' else 'was cancelled'}")
        error = result.error.error
        return self.service.fault(_STATUSES.get(error.type, 500), str(error.message))
