"""Claude, through Anthropic's API."""

from typing import Any

from skilldesk.judge.backends.interface import CallFailed, Completion, JudgeStopped, Prompt, TryAgain, Usage
from skilldesk.settings.keys import secret
from skilldesk.settings.load import JudgeSettings
from skilldesk.skills.text import Json, one_line

_STOPS = {
    "refusal": "it refused",
    "max_tokens": "its reply was cut off",
    "schema_enforcement_failed": "its reply did not follow the schema",
}
_ACCOUNT_FAULTS = {
    401: "Anthropic refused ANTHROPIC_API_KEY. Set a valid key, or unset it to judge locally.",
    402: "Anthropic asks for payment. Add credit, or unset ANTHROPIC_API_KEY to judge locally.",
    403: "ANTHROPIC_API_KEY is not allowed to make this request. Check the key's workspace.",
    404: "Anthropic does not know this model or address. Check judge.model and judge.api_url.",
}


def has_key() -> bool:
    return bool(secret("ANTHROPIC_API_KEY"))


class AnthropicApi:
    def __init__(self, settings: JudgeSettings) -> None:
        self.settings = settings
        self._client: Any = None

    def body(self, prompt: Prompt) -> dict[str, Json]:
        from anthropic import transform_schema

        output: dict[str, Json] = {"format": {"type": "json_schema", "schema": transform_schema(prompt.reply_shape)}}
        return {
            "model": self.settings.model,
            "max_tokens": prompt.most_output_tokens,
            "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": prompt.message}],
            "output_config": output if "haiku-4-5" in self.settings.model else output | {"effort": "low"},
        }

    def complete(self, prompt: Prompt) -> Completion:
        message, usage = self._call(prompt), Usage()
        try:
            used = message.usage
            cached = (used.cache_creation_input_tokens or 0, used.cache_read_input_tokens or 0)
            usage = Usage(*map(int, (used.input_tokens, used.output_tokens, *cached)))
            if message.stop_reason != "end_turn":
                category = getattr(message.stop_details, "category", None)
                cause = _STOPS.get(message.stop_reason, f"it stopped with {message.stop_reason}")
                return Completion("", usage, f"{cause} ({category})." if category else f"{cause}.")
            return Completion("".join(block.text for block in message.content if block.type == "text"), usage)
        except (ValueError, AttributeError, TypeError):
            return Completion("", usage)

    def _call(self, prompt: Prompt) -> Any:
        import anthropic

        # The SDK's own retries could be charged beyond what was set aside.
        self._client = self._client or anthropic.Anthropic(
            api_key=secret("ANTHROPIC_API_KEY"),
            base_url=self.settings.api_url,
            max_retries=0,
            timeout=self.settings.timeout_seconds,
        )
        try:
            return self._client.messages.create(**self.body(prompt))
        except anthropic.APIStatusError as error:
            if error.status_code in _ACCOUNT_FAULTS:
                raise JudgeStopped(_ACCOUNT_FAULTS[error.status_code]) from None
            said = one_line(error.message.replace(secret("ANTHROPIC_API_KEY"), "…"))
            failure = CallFailed(f"Anthropic answered HTTP {error.status_code} ({said}). The next run tries again.")
            if error.status_code < 500 and error.status_code not in (408, 409, 429):
                raise failure from None
            after = error.response.headers.get("retry-after", "")
            raise TryAgain(failure, wait=float(after) if after.isdigit() else None) from None
        except (anthropic.APIError, ValueError) as error:
            if "Connect" in type(error.__cause__).__name__:
                stopped = JudgeStopped(
                    f"Cannot reach Claude at {self.settings.api_url}. Check the network and judge.api_url."
                )
                raise TryAgain(stopped) from None
            raise TryAgain(
                CallFailed(f"No whole reply came ({type(error).__name__}). The next run tries again."),
                may_be_charged=True,
            ) from None
