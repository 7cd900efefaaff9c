"""Claude, a chat server and Jev on loopback. They follow the APIs' shapes; their opinions are whatever a test sets."""

import json
import re
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime

from tests.fakes.loopback import Loopback, Reply

KEY = "key-for-the-stand-in"
# Anthropic's, Bedrock's and Vertex AI's.
_MESSAGES = re.compile(r"/v1/messages|/model/[^/]+/invoke|/projects/.+/publishers/anthropic/models/.+:rawPredict")


def verdict(level=4, quote="", **changes):
    criterion = {"quote": quote, "file": "SKILL.md", "reason": "It is specific.", "level": level}
    return {
        **dict.fromkeys(("description", "knowledge", "steps", "concision", "freshness"), criterion),
        "summary": "It does one job.",
        "concerns": [],
        "better_description": "Does the job well. Use when the job comes up.",
        "intents": ["documents"],
        "cost_class": "medium",
        "examples": ["do the job for me"],
        **dict.fromkeys(("products", "presupposes", "effects", "not_for"), ()),
        "use": None,
    } | changes


def message(content, stop_reason="end_turn", input_tokens=1000, output_tokens=500):
    text = content if isinstance(content, str) else json.dumps(content)
    blocks = [{"type": "thinking", "thinking": "", "signature": "s"}, {"type": "text", "text": text}]
    usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    body = {"id": "m", "type": "message", "role": "assistant", "model": "claude-haiku-5-5", "content": blocks}
    return Reply(200, body | {"stop_reason": stop_reason, "usage": usage})


def api_error(status, said="no"):
    kind = "invalid_request_error" if status == 400 else "api_error"
    return Reply(status, {"type": "error", "error": {"type": kind, "message": said}}, {"retry-after": 0})


NO_CREDIT = api_error(400, "Your credit balance is too low to access the Anthropic API.")
VERTEX_POLICY = api_error(
    400,
    "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated for `projects/ours` "
    "attempting to use a disallowed feature structured_outputs for Partner model claude-haiku-5-5. Please contact your "
    "organization administrator to fix this violation.",
)


def trickled(reply):
    return replace(reply, trickle=0.05)


class FakeBatches:
    """A batch runs until `end`. Its results come in reverse order; a reply of None stands for one that expired."""

    def __init__(self, claude):
        self.claude, self.sent, self.results = claude, {}, {}
        # What is made of the reply once a batch has been taken, to lose it or hold it up.
        self.on_taken = lambda reply: reply

    def end(self):
        for name in self.sent.keys() - self.results.keys():
            lines = [{"custom_id": item["custom_id"], "result": self._result(item)} for item in self.sent[name]]
            self.results[name] = "".join(f"{json.dumps(line)}\n" for line in reversed(lines)).encode()

    def answer(self, request):
        if request.method == "POST":
            requests = request.json["requests"]
            if len({item["custom_id"] for item in requests if len(item["custom_id"]) <= 64}) < len(requests):
                return api_error(400)
            self.sent[name := f"msgbatch_{len(self.sent)}"] = requests
            return self.on_taken(Reply(200, self._described(name)))
        name, _, part = request.path.removeprefix("/v1/messages/batches").strip("/").partition("/")
        if not name:
            return Reply(200, {"data": [self._described(name) for name in reversed(self.sent)], "has_more": False})
        return (
            Reply(200, self.results[name] if part else self._described(name)) if name in self.sent else api_error(404)
        )

    def _result(self, item):
        if not (reply := self.claude.usual(item["params"])):
            return {"type": "expired"}
        return (
            {"type": "succeeded", "message": reply.body}
            if reply.status == 200
            else {"type": "errored", "error": reply.body}
        )

    def _described(self, name):
        has_ended = name in self.results
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": name,
            "type": "message_batch",
            "created_at": datetime.now(UTC).isoformat(),
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"succeeded" if has_ended else "processing": len(self.sent[name])},
            "results_url": f"{self.claude.url}/v1/messages/batches/{name}/results" if has_ended else None,
        }


class FakeClaude(Loopback):
    def __init__(self):
        super().__init__()
        # Replies to give first, in order; then what `usual` makes of the request's body.
        self.script, self.usual = [], lambda body: message(verdict())
        self.batches = FakeBatches(self)
        self.delay, self.at_once, self.most_at_once = 0, 0, 0
        self._lock, self._closed = threading.Lock(), threading.Event()

    def __exit__(self, *_):
        self._closed.set()
        super().__exit__()

    @property
    def environment(self):
        return {"ANTHROPIC_API_KEY": KEY, "SKILLDESK_JUDGE_API_URL": self.url, "SKILLDESK_ROUTER_CLAUDE_URL": self.url}

    def answer(self, request):
        if KEY not in (
            request.headers.get("x-api-key"),
            request.headers.get("authorization", "").removeprefix("Bearer "),
        ):
            return api_error(401)
        if request.path.startswith("/v1/messages/batches"):
            return self.batches.answer(request)
        body = request.json
        refused = {"temperature", "top_p", "top_k", "thinking", "tool_choice"} & body.keys()
        if not _MESSAGES.fullmatch(request.path) or refused or body["messages"][-1]["role"] != "user":
            return api_error(400)
        if request.path.endswith(":rawPredict") and "format" in body.get("output_config", {}):
            return VERTEX_POLICY
        with self._lock:
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
            reply = self.script.pop(0) if self.script else self.usual(body)
        self._closed.wait(self.delay)
        with self._lock:
            self.at_once -= 1
        return reply


def chat(content, finish_reason="stop", usage=True):
    """The server fills in the prompt's tokens."""
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    used = {"usage": {"completion_tokens": 500}} if usage else {}
    return Reply(200, {"object": "chat.completion", "choices": [choice]} | used)


def chat_error(said):
    return Reply(400, {"error": {"message": said, "type": "invalid_request_error"}})


class FakeChatServer(Loopback):
    """It needs no key. With a `context` it is Ollama or llama.cpp; with `reasons`, a deployment on Azure."""

    def __init__(self):
        super().__init__()
        self.usual = lambda body: chat(verdict())
        self.context = None
        # Ollama drops the start of what is too long, where llama.cpp refuses it.
        self.truncates = True
        # Whether the model is a reasoning one. With None, any parameter is taken.
        self.reasons = None
        # Calls take turns, and each takes this many seconds.
        self.delay = 0
        self._turn = threading.Lock()

    @property
    def settings(self):
        named = {"backend": "openai", "api_url": self.url, "model": "qwen3", "price_per_million": [1, 2]}
        return {f"judge_{name}": value for name, value in named.items()}

    def answer(self, request):
        if request.path != "/v1/chat/completions":
            return Reply(404)
        body = request.json
        tokens = sum(len(message["content"]) for message in body["messages"]) // 4
        if refusal := self._refusal(body, tokens):
            return chat_error(refusal)
        with self._turn:
            time.sleep(self.delay)
        reply = self.usual(body)
        if not isinstance(reply.body, dict) or "usage" not in reply.body:
            return reply
        read = 2050 if self.context and tokens > self.context else tokens
        return replace(reply, body=reply.body | {"usage": reply.body["usage"] | {"prompt_tokens": read}})

    def _refusal(self, body, tokens):
        schema = body.get("response_format", {}).get("json_schema", {})
        if schema.get("strict") and not _is_strict(schema["schema"]):
            return "Invalid schema for response_format: 'additionalProperties' must be false, and every key required."
        if self.reasons and "max_tokens" in body:
            return "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        if self.reasons is False and "reasoning_effort" in body:
            return "Unrecognized request argument supplied: reasoning_effort"
        if self.context and tokens > self.context and not self.truncates:
            return f"request ({tokens} tokens) exceeds the available context size ({self.context} tokens)"
        return ""


def _is_strict(schema):
    objects = [part for part in (schema, *schema.get("$defs", {}).values()) if "properties" in part]
    return all(
        one.get("additionalProperties") is False and {*one["required"]} == {*one["properties"]} for one in objects
    )


class FakeJev(Loopback):
    def __init__(self):
        super().__init__()
        self.favourite, self.odds, self.nouls = "", 0.9, {}

    @property
    def environment(self):
        return {"TYPESAFE_API_KEY": KEY, "SKILLDESK_ROUTER_JEV_URL": self.url}

    def answer(self, request):
        if request.path != "/v1/systemone" or request.headers.get("authorization") != f"Bearer {KEY}":
            return Reply(401, {"error": "no"})
        answers = {key: self._answer(key, question) for key, question in request.json["questions"].items()}
        return Reply(200, {"model": "jev-1.14.0", "usage": {"input_tokens": 9, "output_tokens": 3}, "answers": answers})

    def _answer(self, key, question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": self.nouls.get(key.partition("::")[0], self.nouls.get(key, 0.8))}
        options = list(question["criteria"])
        choice = self.favourite if self.favourite in options else options[-1]
        odds = self.odds if key == "which" else 1 / len(options)
        rest = {name: (1 - odds) / (len(options) - 1) for name in options if name != choice}
        return {"type": "choice", "choice": choice, "confidence": 0.5, "probabilities": {choice: odds} | rest}
