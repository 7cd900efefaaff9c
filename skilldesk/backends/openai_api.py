"""Any server with OpenAI's chat completions, such as Ollama, llama.cpp, vLLM or OpenRouter."""

import re
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from skilldesk.backends.access import access_for
from skilldesk.backends.faults import BrokenOff, CallFailed, Service, TooLate, unreachable
from skilldesk.backends.interface import CUT_OFF, Completion, Prompt, Usage
from skilldesk.backends.prices import size_of
from skilldesk.deadline import within
from skilldesk.network.clients import Bearer, client
from skilldesk.settings.keys import secret
from skilldesk.settings.load import JudgeSettings
from skilldesk.text.display import Json

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt


class _ChatReply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class OpenAiApi:
    def __init__(self, settings: JudgeSettings) -> None:
        self.settings = settings
        key_variable = access_for(settings).key_variable
        self.service = Service("The model's server", key_variable, key_variable)
        base = settings.api_url.removesuffix("/chat/completions")
        if not urlsplit(base).path:
            base += "/v1"
        self.url = f"{base}/chat/completions"

    def body(self, prompt: Prompt) -> dict[str, Json]:
        # OpenAI's own API refuses the older name, and some other servers ignore the newer.
        limit = "max_completion_tokens" if urlsplit(self.url).hostname == "api.openai.com" else "max_tokens"
        body: dict[str, Json] = {
            "model": self.settings.model,
            limit: prompt.most_output_tokens,
            "messages": [
                {"role": "system", "content": prompt.system_with_schema},
                {"role": "user", "content": prompt.message},
            ],
        }
        if shape := prompt.reply_shape:
            schema: Json = {"name": shape.__name__, "schema": shape.model_json_schema()}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def complete(self, prompt: Prompt) -> Completion:
        body = self.body(prompt)
        response = self._post(body)
        try:
            reply = _ChatReply.model_validate_json(response.content)
        except ValidationError:
            detail = self.service.quoted(response.text)
            raise CallFailed(f"{self.service.name} sent no chat completion", detail, may_be_charged=True) from None
        if reply.usage:
            usage = Usage(reply.usage.prompt_tokens, reply.usage.completion_tokens)
        else:
            # With no count, the cap holds only if the call is charged at the most that it could have used.
            usage = Usage(size_of(body), prompt.most_output_tokens)
        choice = reply.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return Completion("", usage, "it refused.")
        if choice.finish_reason == "error":
            return Completion("", usage, "its server failed part way.")
        text = _THINKING.sub("", choice.message.content or "")
        return Completion(text, usage, CUT_OFF if choice.finish_reason == "length" else "")

    def _post(self, body: dict[str, Json]) -> httpx.Response:
        seconds = self.settings.timeout_seconds
        with client(seconds, Bearer(self.url, secret(self.service.key_variable))) as http:
            try:
                response = within(seconds, lambda: http.post(self.url, json=body))
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                raise unreachable(self.settings.model, self.settings.api_url, error) from None
            except (TimeoutError, httpx.TimeoutException):
                raise TooLate(seconds) from None
            except httpx.HTTPError as error:
                raise BrokenOff(error) from None
        if not response.is_success:
            raise self.service.fault(response.status_code, response.text, response.headers.get("retry-after", ""))
        return response
