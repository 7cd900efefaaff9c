"""Claude through Anthropic's SDK: from Anthropic, Amazon Bedrock or Google's Vertex AI."""

from collections.abc import Callable
from typing import Any, TypeVar

from skilldesk.backends.access import access_for, foreign_headers
from skilldesk.backends.faults import BrokenOff, Service, ServiceUnusable, TooLate, unreachable
from skilldesk.backends.interface import CUT_OFF, MALFORMED, Completion, Prompt, Usage
from skilldesk.deadline import within
from skilldesk.network.clients import sdk_client
from skilldesk.settings.keys import secret
from skilldesk.settings.load import JudgeSettings
from skilldesk.text.display import Json

T = TypeVar("T")
_NAMES = {"anthropic": "Anthropic", "bedrock": "Bedrock", "vertex": "Vertex AI"}
_CREDENTIALS = {"bedrock": "the AWS credentials", "vertex": "the Google credentials"}
_STOPS = {"refusal": "it refused", "schema_enforcement_failed": "its reply did not follow the schema"}


class AnthropicApi:
    def __init__(self, settings: JudgeSettings) -> None:
        self.settings = settings
        self._url, key_variable = access_for(settings)
        credentials = _CREDENTIALS.get(settings.backend, key_variable)
        self.service = Service(_NAMES[settings.backend], key_variable, credentials)

    def body(self, prompt: Prompt) -> dict[str, Json]:
        from anthropic import transform_schema

        # Bedrock enforces a schema for some models only, and Vertex AI's default policy refuses any.
        shape = prompt.reply_shape if self.settings.backend == "anthropic" else None
        system = prompt.system if shape else prompt.system_with_schema
        output: dict[str, Json] = {}
        if shape:
            output["format"] = {"type": "json_schema", "schema": transform_schema(shape)}
        if "haiku-4-5" not in self.settings.model:
            output["effort"] = "low"
        body: dict[str, Json] = {
            "model": self.settings.model,
            "max_tokens": prompt.most_output_tokens,
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": prompt.message}],
        }
        return body | {"output_config": output} if output else body

    def complete(self, prompt: Prompt) -> Completion:
        body = self.body(prompt)
        return completion_of(self.call(lambda client: client.messages.create(**body)))

    def call(self, request: Callable[[Any], T]) -> T:
        """Gives the SDK's client to `request`, which must end by the deadline. Raises CallFailed."""
        import anthropic
        import httpx2

        seconds = self.settings.timeout_seconds
        with self._client() as client:
            try:
                return within(seconds, lambda: request(client))
            except (TimeoutError, anthropic.APIConnectionError) as error:
                if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                    raise unreachable("Claude", str(client.base_url).rstrip("/"), error) from None
                if isinstance(error, TimeoutError | anthropic.APITimeoutError):
                    raise TooLate(seconds) from None
                raise BrokenOff(error) from None
            except anthropic.APIStatusError as error:
                wait = error.response.headers.get("retry-after", "")
                raise self.service.fault(error.status_code, error.response.text, wait) from None
            except Exception as error:
                # The clouds' libraries look for credentials only now, and share no class of error.
                if self.settings.backend == "anthropic" or isinstance(error, anthropic.APIError | ValueError):
                    raise BrokenOff(error) from None
                raise self._not_set_up(error) from None

    def _client(self) -> Any:
        import anthropic

        key = secret(self.service.key_variable)
        options: dict[str, Any] = {
            "base_url": self._url,
            "http_client": sdk_client(),
            "timeout": self.settings.timeout_seconds,
            # The SDK's own retries could be charged beyond what was set aside.
            "max_retries": 0,
            "default_headers": dict.fromkeys(foreign_headers(self._url), anthropic.omit),
        }
        try:
            if self.settings.backend == "bedrock":
                return anthropic.AnthropicBedrock(api_key=key or None, **options)
            if self.settings.backend == "vertex":
                return anthropic.AnthropicVertex(access_token=key or None, **options)
        except ValueError as error:
            raise self._not_set_up(error) from None
        return anthropic.Anthropic(api_key=key, **options)

    def _not_set_up(self, error: Exception) -> ServiceUnusable:
        extra = self.settings.backend
        advice = f"Without {self.service.key_variable}, it needs skilldesk installed as '.[{extra}]'."
        return ServiceUnusable(f"{self.service.name} is not set up", self.service.quoted(str(error)), advice)


def completion_of(message: Any) -> Completion:
    """The SDK does not check what it is sent, so any part of the message may be missing or of the wrong type."""
    usage = Usage()
    try:
        used = message.usage
        usage = Usage(
            int(used.input_tokens),
            int(used.output_tokens),
            int(used.cache_creation_input_tokens or 0),
            int(used.cache_read_input_tokens or 0),
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason == "end_turn":
            return Completion(text, usage)
        if message.stop_reason == "max_tokens":
            return Completion(text, usage, CUT_OFF)
        cause = _STOPS.get(message.stop_reason, f"it stopped with {message.stop_reason}")
        if category := getattr(message.stop_details, "category", None):
            cause += f" ({category})"
        return Completion("", usage, f"{cause}.")
    except (ValueError, AttributeError, TypeError):
        return Completion("", usage, MALFORMED)
