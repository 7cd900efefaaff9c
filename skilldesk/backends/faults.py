"""The ways in which a call to a model fails, and which of them a service's error is."""

import json
import re
from dataclasses import dataclass

from skilldesk.backends.interface import Usage
from skilldesk.errors import SkilldeskError
from skilldesk.network.clients import cause_of
from skilldesk.settings.keys import secret
from skilldesk.text.display import one_line, storable

# Only its words identify an account that is out of credit: Anthropic sends them with HTTP 400, and OpenAI with 429.
_NO_CREDIT = re.compile(r"credit balance is too low|API usage limits|insufficient_quota", re.IGNORECASE)
_SMALL_CONTEXT = re.compile(r"context[ _](?:length|size|window)|prompt is too long|max_model_len", re.IGNORECASE)
# A service often ends with its remedy.
_LONGEST_DETAIL = 900


@dataclass(eq=False)
class CallFailed(SkilldeskError):
    """The service gave no answer."""

    # In our own words, so that it is safe to show to an agent. `detail` may quote the service.
    cause: str
    detail: str = ""
    advice: str = ""
    is_retryable: bool = False
    may_be_charged: bool = False
    # For how many seconds the service asked to be left alone.
    wait: float | None = None
    # What it used, where the reply says.
    usage: Usage | None = None

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.cause}{detail}. {self.advice}".strip()


class ServiceUnusable(CallFailed):
    """No call can succeed until something is put right."""


class NotFound(ServiceUnusable):
    """The service has no such model, address or batch."""


class TurnedDown(CallFailed):
    """The service will not take this request, which may be the fault of its text or of the account."""


class ContextTooSmall(CallFailed):
    """A setting's fault and not the text's, so the text is sent again in the next run."""

    def __init__(self, detail: str, usage: Usage | None = None) -> None:
        advice = (
            "Lower judge.read_bytes, or give a server of your own a context of 32768 tokens, "
            "with OLLAMA_CONTEXT_LENGTH for Ollama or -c for llama.cpp."
        )
        super().__init__("The model's context is too small", detail, advice, usage=usage)


class TooLate(CallFailed):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"No whole reply came within {seconds:g} s", "judge.timeout_seconds", may_be_charged=True)


class BrokenOff(CallFailed):
    def __init__(self, error: Exception) -> None:
        super().__init__("No whole reply came", type(error).__name__, is_retryable=True, may_be_charged=True)


def unreachable(model: str, address: str, error: Exception) -> ServiceUnusable:
    advice = "Check the network and judge.api_url."
    return ServiceUnusable(f"Cannot reach {model} at {address}", cause_of(error), advice, is_retryable=True)


def _message_in(body: str) -> str:
    """Services wrap their sentence in JSON, each in its own way."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return body
    while value and not isinstance(value, str):
        if isinstance(value, dict):
            value = value.get("error") or value.get("message") or value.get("Message") or value.get("detail")
        else:
            value = value[0] if isinstance(value, list) else None
    return value or body


@dataclass(frozen=True)
class Service:
    name: str
    key_variable: str
    # What a person would check when it refuses them.
    credentials: str

    def quoted(self, text: str) -> str:
        """Returns the service's words on one line, without the key."""
        if key := secret(self.key_variable):
            text = text.replace(key, "…")
        return storable(one_line(text, _LONGEST_DETAIL))

    def fault(self, status: int, body: str, retry_after: str = "") -> CallFailed:
        detail = self.quoted(_message_in(body))
        if status == 402 or _NO_CREDIT.search(body):
            return ServiceUnusable(f"{self.name} has no credit left for this account", detail, "Add credit.")
        if status == 401:
            return ServiceUnusable(f"{self.name} refused {self.credentials}", advice="Set a valid key.")
        if status == 403:
            return ServiceUnusable(f"{self.name} does not allow this request with {self.credentials}", detail)
        if status == 404 or status < 400:
            advice = "Check judge.model and judge.api_url."
            return NotFound(f"{self.name} does not know this model or address", advice=advice)
        cause = f"{self.name} answered HTTP {status}"
        if status < 500 and status not in (408, 409, 429):
            return ContextTooSmall(detail) if _SMALL_CONTEXT.search(body) else TurnedDown(cause, detail)
        return CallFailed(cause, detail, is_retryable=True, wait=int(retry_after) if retry_after.isdecimal() else None)
