"""Models for the real agents to talk to. Each does what a skilldesk note says, and otherwise says ok."""

import json
import re

from tests.fakes.loopback import Loopback, Reply


def _stream(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Reply(200, text.encode(), {"Content-Type": "text/event-stream"})


def texts_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(texts_in, value)) if isinstance(value, list) else value if isinstance(value, str) else ""


class ObedientModel(Loopback):
    def __init__(self):
        super().__init__()
        # The text of each request of the main conversation.
        self.turns, self.obeyed = [], 0
        # For a request that offers no tools.
        self.small_answer = "ok"
        self.follows_notes = True
        # A skill that it loads at its next turn, or for Codex a file that it reads; and what happens just before that.
        self.wants = ""
        self.meanwhile = lambda: None

    def _new_note(self, body):
        self.turns.append(text := texts_in(body))
        if wanted := self.wants:
            self.wants = ""
            self.meanwhile()
            return f'read "{wanted}"' if "/" in wanted else f'Skill tool, as "{wanted}"'
        notes = re.findall(r"<skill_relevance>.*?</skill_relevance>", text, re.DOTALL)
        is_new, self.obeyed = len(notes) > self.obeyed, len(notes)
        return notes[-1] if is_new and self.follows_notes else ""

    def answer(self, request):
        if request.path.endswith("/v1/messages"):
            return self._to_claude_code(request.json)
        if ":streamGenerateContent" in request.path:
            return self._to_gemini(request.json)
        return self._to_codex(request.json) if request.path.endswith("/v1/responses") else Reply(404)

    def _to_claude_code(self, body):
        note = self._new_note(body["messages"]) if body.get("tools") else ""
        skill, file = re.search(r'Skill tool, as "(.*?)"', note), re.search(r'read "(.*?)"', note)
        text = "ok" if body.get("tools") else self.small_answer
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        if skill or file:
            block = {
                "type": "tool_use",
                "id": f"call{len(self.turns)}",
                "name": "Skill" if skill else "Read",
                "input": {},
            }
            given = {"skill": skill[1]} if skill else {"file_path": file[1]}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        stop, usage = "tool_use" if skill or file else "end_turn", {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"m{len(self.requests)}", "type": "message", "role": "assistant", "model": body["model"]}
        if not body.get("stream"):
            return Reply(200, message | {"content": [block | {"text": text}], "stop_reason": stop, "usage": usage})
        return _stream(
            [
                {"type": "message_start", "message": message | {"content": [], "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
                {"type": "message_stop"},
            ]
        )

    def _to_gemini(self, body):
        part = {"text": "ok"}
        if skill := re.search(r'Skill tool, as "(.*?)"', self._new_note(body)):
            part = {"functionCall": {"name": "activate_skill", "args": {"name": skill[1]}}}
        reply = {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
        return Reply(200, f"data: {json.dumps(reply)}\n\n".encode(), {"Content-Type": "text/event-stream"})

    def _to_codex(self, body):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ok"}]}
        if file := re.search(r'read "(.*?)"', self._new_note(body["input"])):
            command = json.dumps({"cmd": f"cat {file[1]}", "login": False})
            item = {"type": "function_call", "name": "exec_command", "call_id": "call", "arguments": command}
        return _stream(
            [
                {"type": "response.created", "response": {"id": "r"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "r"}},
            ]
        )
