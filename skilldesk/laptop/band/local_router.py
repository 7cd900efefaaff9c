"""The router that stays warm for the band and a laptop's hook. It leaves when idle, or when its file is deleted."""

import hmac
import json
import secrets
import socket
import socketserver
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.band.view import Band, overruled
from skilldesk.laptop.hook.caller import Caller
from skilldesk.laptop.hook.laptop_status import read_status
from skilldesk.laptop.hook.loopback import DECIDER_SECONDS, RouterAddress, routing_variables
from skilldesk.laptop.hook.replies import replies_to
from skilldesk.laptop.hook.reply import Reply
from skilldesk.laptop.hook.transcript import previous_request
from skilldesk.router.entry import Answer, Result
from skilldesk.settings.load import load_settings
from skilldesk.text.display import one_line
from skilldesk.text.embedder import load_embedder

_IDLE_SECONDS = 30 * 60
# How often it looks whether it should leave.
_LOOK_SECONDS = 0.5
_LARGEST_BODY_BYTES = 1024**2


class _Handler(BaseHTTPRequestHandler):
    server: "_Listener"
    protocol_version = "HTTP/1.1"
    timeout = 60

    def setup(self) -> None:
        self.disable_nagle_algorithm = self.server.address_family == socket.AF_INET  # type: ignore[misc]
        super().setup()

    def do_POST(self) -> None:
        token = f"Bearer {self.server.router.address.token}"
        size = self.headers.get("Content-Length", "0")
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), token.encode()):
            self.send_error(401)
        elif not size.isdecimal() or int(size) > _LARGEST_BODY_BYTES:
            self.send_error(413)
        else:
            try:
                self._send("200 OK", self.server.router.reply(self.path, json.loads(self.rfile.read(int(size)))))
            except (SkilldeskError, OSError) as error:
                self._send("503 Service Unavailable", {"detail": one_line(str(error))})
            except (ValueError, LookupError, TypeError, AttributeError):
                self.send_error(400)

    def _send(self, status: str, reply: dict[str, object]) -> None:
        """It writes once, where `send_response` would write the head and the body apart."""
        data = json.dumps(reply | {"proof": self.server.router.address.proof}, default=vars).encode()
        head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        with suppress(ConnectionError):
            self.wfile.write(head.encode() + data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    request_queue_size = socket.SOMAXCONN

    def __init__(self, family: socket.AddressFamily, address: Any, router: "_LocalRouter") -> None:
        self.address_family = family
        self.router = router
        super().__init__(address, _Handler)


class _LocalRouter:
    address: RouterAddress

    def __init__(self, home: Home) -> None:
        settings = load_settings(home.folder)
        load_embedder(settings.router)
        self.band = Band(home, settings.router, settings.typeahead)
        self.asked_at = time.monotonic()

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            listeners = [stack.enter_context(_Listener(socket.AF_INET, ("127.0.0.1", 0), self))]
            path = ""
            if sys.platform != "win32":
                # Not in the home folder, whose path may be longer than a socket's can be.
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
                path = f"{folder}/skilldesk.sock"
                listeners.append(stack.enter_context(_Listener(socket.AF_UNIX, path, self)))
            port = listeners[0].server_address[1]
            self.address = RouterAddress(port, secrets.token_hex(16), secrets.token_hex(16), path)
            for listener in listeners:
                threading.Thread(target=listener.serve_forever, args=[_LOOK_SECONDS], daemon=True).start()
                stack.callback(listener.shutdown)
            yield

    def reply(self, path: str, sent: dict[str, Any]) -> dict[str, object]:
        """The band's plugin calls /typeahead and /decide, and the hook calls /hook."""
        band = self.band
        if path == "/hello":
            return {"labels": band.labels, "pause_ms": band.options.pause_ms}
        if path == "/hook":
            return self._for_the_hook(sent)
        self.asked_at = time.monotonic()
        caller = Caller(**sent["place"])
        prompt = sent["prompt"]
        result = Result.from_fields(sent["decided"]) if sent.get("decided") else None
        question = None
        match path:
            case "/typeahead":
                return {"view": band.view(caller, prompt, bool(sent.get("details")), result)}
            case "/decide" if result:
                result = overruled(result, sent["chosen"])
            case "/decide":
                result = band.decide(caller, prompt, previous_request(sent["transcript"], prompt)).result
                if sent.get("small_model"):
                    question = band.multiple_choice(caller, prompt, result)
            case _:
                raise LookupError(path)
        view = band.view(caller, prompt, bool(sent.get("details")), result)
        return {"view": view, "decided": result, "ballot": question}

    def _for_the_hook(self, sent: dict[str, Any]) -> dict[str, object]:
        """Without a note in the reply, the hook does the work itself."""
        home = self.band.home
        has_server = self.band.responders.options.server_url or home.server_address.exists()
        # Only the hook has the token for a server.
        if sent["variables"] != routing_variables() or (has_server and not read_status(home).is_connected):
            return {}
        self.asked_at = time.monotonic()
        reply = Reply()
        for reply in replies_to(home, sent["flags"], sent["event"], self._answer):
            # A warning is given once a day, so only the process that prints it may count it as given.
            if reply.warning:
                return {}
        if reply.log and time.time() < sent["given_up_at"]:
            reply.log()
        return {"note": reply.note}

    def _answer(self, caller: Caller, prompt: str, context: str, decided: Result | None) -> Answer:
        if decided:
            return self.band.responder(caller, fresh=True).confirm(decided)
        return self.band.decide(caller, prompt, context, DECIDER_SECONDS)


def run_local_router(home: Home) -> None:
    """Returns at once if another is running."""
    # The one before may be on its way out.
    with suppress(Timeout), FileLock(home.router_lock, timeout=4 * _LOOK_SECONDS):
        started_with = _settings_and_program(home)
        router = _LocalRouter(home)
        with router.listening():
            address = json.dumps(router.address._asdict()).encode()
            write_atomically(home.router_address, address, 0o600)
            try:
                while time.monotonic() - router.asked_at < _IDLE_SECONDS:
                    # With other settings or after an upgrade it leaves too, and the next prompt starts another.
                    if _contents(home.router_address) != address or _settings_and_program(home) != started_with:
                        break
                    time.sleep(_LOOK_SECONDS)
            finally:
                home.router_address.unlink(missing_ok=True)


def _settings_and_program(home: Home) -> tuple[bytes, float]:
    with suppress(OSError):
        return _contents(home.settings), Path(__file__).stat().st_ctime
    return b"", 0


def _contents(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes()
    return b""
