"""What a model service's error means for the caller."""

import re
from dataclasses import dataclass

from skilldesk.backends.interface import CallFailed, NotFound, ServiceUnusable, TurnedDown
from skilldesk.network.clients import cause_of
from skilldesk.settings.keys import secret
from skilldesk.text.display import one_line, storable

# Anthropic says this with HTTP 400, and OpenAI with 429.
_NO_CREDIT = re.compile(r"credit balance is too low|API usage limits|insufficient_quota", re.IGNORECASE)


@dataclass(frozen=True)
class Service:
    name: str
    key_variable: str
    # What a person would check when it refuses them, where that is more than the key.
    credentials: str = ""

    def said(self, text: str) -> str:
        key = secret(self.key_variable)
        return storable(one_line(text.replace(key, "…") if key else text))

    def fault(self, status: int, body: str, retry_after: str) -> CallFailed:
        said, credentials = self.said(body), self.credentials or self.key_variable
        if status == 402 or _NO_CREDIT.search(body):
            return ServiceUnusable(f"{self.name} has no credit left for this account ({said}). Add credit.")
        if status == 401:
            return ServiceUnusable(f"{self.name} refused {credentials}. Set a valid key.")
        if status == 403:
            return ServiceUnusable(f"{self.name} does not allow this request with {credentials} ({said}).")
        if status == 404 or status < 400:
            return NotFound(f"{self.name} does not know this model or address. Check judge.model and judge.api_url.")
        answered = f"{self.name} answered HTTP {status} ({said})."
        if status < 500 and status not in (408, 409, 429):
            return TurnedDown(answered)
        return CallFailed(answered, may_pass=True, wait=float(retry_after) if retry_after.isdigit() else None)


def unreachable(model: str, address: str, error: Exception) -> ServiceUnusable:
    problem = f"Cannot reach {model} at {address} ({cause_of(error)})."
    return ServiceUnusable(f"{problem} Check the network and judge.api_url.", may_pass=True)


def broken_off(error: Exception) -> CallFailed:
    return CallFailed(f"No whole reply came ({type(error).__name__}).", may_pass=True, may_be_charged=True)
