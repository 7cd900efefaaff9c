"""Any server with OpenAI's chat completions, such as Ollama, llama.cpp, vLLM or OpenRouter."""

import math
import re
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from skilldesk.backends.access import access_for
from skilldesk.backends.faults import BrokenOff, CallFailed, ContextTooSmall, Service, TooLate, TurnedDown, unreachable
from skilldesk.backends.interface import CUT_OFF, Completion, Prompt, Usage
from skilldesk.backends.prices import size_of
from skilldesk.deadline import within
from skilldesk.network.clients import Bearer, client
from skilldesk.settings.keys import secret
from skilldesk.settings.load import JudgeSettings
from skilldesk.text.display import Json

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9]")
# Tokenisers cut text at least this finely, so a text has no fewer tokens than it has of these.
_PIECE = re.compile(r"[^\w\s]?[A-Za-z]+|\d{1,3}|[!-/:-@\[-`{-~]+|[^\x00-\x7f]{1,8}")
# Some servers only estimate their count. Ollama, when it drops text, drops more tokens than this.
_MOST_UNCOUNTED = 1400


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
        address = urlsplit(settings.api_url)
        is_azure = (address.hostname or "").endswith(_AZURE_HOSTS)
        path = address.path.removesuffix("/chat/completions") or ("/openai/v1" if is_azure else "/v1")
        self.url = address._replace(path=f"{path}/chat/completions").geturl()
        # OpenAI's reasoning models refuse the older name, and some other servers ignore the newer.
        is_openai = is_azure or address.hostname == "api.openai.com"
        self._limit = "max_completion_tokens" if is_openai else "max_tokens"
        # Only reasoning models take an effort, and at their default they may spend the whole limit on thought.
        self._takes_effort = is_azure or (is_openai and bool(_REASONING_MODEL.match(settings.model)))
        # In pieces, of the prompts that the server has cut.
        self._shortest_cut = math.inf

    def body(self, prompt: Prompt) -> dict[str, Json]:
        body: dict[str, Json] = {
            "model": self.settings.model,
            self._limit: prompt.most_output_tokens,
            "messages": [
                {"role": "system", "content": prompt.system_with_schema},
                {"role": "user", "content": prompt.message},
            ],
        }
        if self._takes_effort:
            body["reasoning_effort"] = "low"
        if shape := prompt.reply_shape:
            schema: Json = {"name": shape.__name__, "strict": True, "schema": _closed_schema(shape)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def complete(self, prompt: Prompt) -> Completion:
        pieces = len(_PIECE.findall(prompt.system_with_schema + prompt.message))
        if pieces >= self._shortest_cut:
            raise ContextTooSmall("it has cut a shorter request, so this one was not sent")
        body = self.body(prompt)
        try:
            response = self._post(body)
        except TurnedDown as refusal:
            # A deployment's name does not say which model it is, but a refusal is free and names the parameter.
            if "max_tokens" in body and "max_completion_tokens" in refusal.detail:
                self._limit = "max_completion_tokens"
                self._takes_effort = True
            elif "reasoning_effort" in body and re.search("reasoning[_.]effort", refusal.detail):
                self._takes_effort = False
            else:
                raise
            return self.complete(prompt)
        try:
            reply = _ChatReply.model_validate_json(response.content)
        except ValidationError:
            detail = self.service.quoted(response.text)
            raise CallFailed(f"{self.service.name} sent no chat completion", detail, may_be_charged=True) from None
        if reply.usage and reply.usage.prompt_tokens:
            usage = Usage(reply.usage.prompt_tokens, reply.usage.completion_tokens)
            self._require_read_whole(pieces, usage)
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

    def _require_read_whole(self, pieces: int, usage: Usage) -> None:
        """Ollama drops the start of a long prompt, with the rubric and its guard, and only its count shows that."""
        if usage.fresh < 0.8 * pieces and pieces - usage.fresh > _MOST_UNCOUNTED:
            self._shortest_cut = min(self._shortest_cut, pieces)
            raise ContextTooSmall(f"it read {usage.fresh:,} tokens of at least {pieces:,}", usage)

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


def _closed_schema(shape: type[BaseModel]) -> Json:
    """OpenAI enforces only a schema whose objects allow no other keys."""
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        if "properties" in part:
            part["additionalProperties"] = False
    return schema
