"""The UserPromptSubmit hook. Whatever happens, it exits 0 within its cap, with a whole note or nothing."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from skilldesk.laptop.hook import loopback
from skilldesk.laptop.hook.arguments import home_named_by
from skilldesk.laptop.hook.reply import Reply, hook_reply

# Under the promised 2.5 s by the time that Python takes to start and stop on a busy machine.
_CAP_SECONDS = 2.2
_LARGEST_INPUT_BYTES = 16 * 1024**2
_LONGEST_NOTE = 10_000
# More than is ever read of a prompt, and less than a router takes in a request.
_LONGEST_PROMPT = 64_000


def run_hook(arguments: list[str]) -> NoReturn:
    ready = [Reply()]

    def work() -> None:
        try:
            for reply in improving_replies(arguments):
                ready.append(reply)
        except BaseException as error:
            print(f"skilldesk hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(_CAP_SECONDS)
        _send(ready[-1])
    finally:
        # Not sys.exit: that would wait for libraries to tidy up, or for a stuck thread's locks.
        os._exit(0)


def _send(reply: Reply) -> None:
    output = hook_reply(reply.note[:_LONGEST_NOTE])
    if reply.warning:
        output["systemMessage"] = reply.warning
    if output:
        os.write(1, json.dumps(output).encode())
    if reply.log:
        reply.log()
    if reply.cold_home:
        from skilldesk.laptop.hook.launching import start_router

        start_router(reply.cold_home)


def improving_replies(arguments: list[str]) -> Iterator[Reply]:
    """Reads the event on stdin. Each reply is better than the one before, and the last to come in time is sent."""
    home = home_named_by(arguments)
    event = json.loads(sys.stdin.buffer.read(_LARGEST_INPUT_BYTES))
    # That is how a person calls a skill in Codex.
    if "turn_id" in event and "$" in event["prompt"]:
        from skilldesk.laptop.hook.load import reply_to

        with suppress(OSError, ValueError, KeyError):
            reply_to(home, json.loads(home.laptop.read_bytes()), event)
    # The warm router has another folder and another environment.
    event |= {
        "prompt": event["prompt"][:_LONGEST_PROMPT],
        "cwd": str(Path(event.get("cwd") or ".").absolute()),
        "transcript_path": str(Path(str(event.get("transcript_path") or "")).absolute()),
        "is_in_claude_code": "CLAUDE_PROJECT_DIR" in os.environ,
    }
    given_up_at = time.time() + loopback.SERVER_SECONDS
    body = {"flags": arguments, "event": event, "variables": loopback.routing_variables(), "given_up_at": given_up_at}
    sent = loopback.ask_local_router(home, "/hook", body)
    if sent and "note" in sent:
        yield Reply(sent["note"])
        return
    # Loading this takes longer than all that a warm router does.
    from skilldesk.laptop.hook.replies import replies_to

    for reply in replies_to(home, arguments, event):
        yield reply._replace(cold_home=None) if sent else reply
