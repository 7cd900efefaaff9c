"""The router that stays warm for the band and the hook. It leaves when idle, or when its file is deleted."""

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
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler
from typing import Any

from filelock import FileLock, Timeout

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.band import typeahead
from skilldesk.laptop.band.view import Bands, overruled
from skilldesk.laptop.hook.loopback import DECIDER_SECONDS, RouterAddress
from skilldesk.laptop.hook.request import Workplace, read_result
from skilldesk.laptop.hook.transcript import previous_request
from skilldesk.settings.load import load_settings
from skilldesk.text.display import one_line
from skilldesk.text.embedder import load_embedder

_IDLE_SECONDS = 30 * 60
_LOOK_SECONDS = 0.5
_LARGEST_BODY = 1024**2


class _Handler(BaseHTTPRequestHandler):
    server: "_Listener"
    protocol_version = "HTTP/1.1"
    timeout = 60

    def setup(self) -> None:
        self.disable_nagle_algorithm = self.server.address_family == socket.AF_INET  # type: ignore[misc]
        super().setup()

    def do_POST(self) -> None:
        address, size = self.server.router.address, self.headers.get("Content-Length", "0")
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {address.token}".encode()):
            return self.send_error(401)
        if not size.isdecimal() or int(size) > _LARGEST_BODY:
            return self.send_error(413)
        try:
            status, reply = "200 OK", self.server.router.answer(self.path, json.loads(self.rfile.read(int(size))))
        except (SkilldeskError, OSError) as error:
            status, reply = "503 Service Unavailable", {"detail": one_line(str(error))}
        except (ValueError, LookupError, TypeError, AttributeError):
            return self.send_error(400)
        data = json.dumps(reply | {"proof": address.proof}, default=vars).encode()
        head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        with suppress(ConnectionError):
            self.wfile.write(head.encode() + data)
        return None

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
        self.bands = Bands(home, settings.router, settings.typeahead)
        self.asked_at = time.monotonic()

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            listeners = [stack.enter_context(_Listener(socket.AF_INET, ("127.0.0.1", 0), self))]
            path = ""
            if sys.platform != "win32":
                # Not in the home folder, whose path may be longer than a socket's can be.
                path = f"{stack.enter_context(tempfile.TemporaryDirectory(dir='/tmp'))}/skilldesk.sock"
                listeners.append(stack.enter_context(_Listener(socket.AF_UNIX, path, self)))
            port = listeners[0].server_address[1]
            self.address = RouterAddress(port, secrets.token_hex(16), secrets.token_hex(16), path)
            for listener in listeners:
                threading.Thread(target=listener.serve_forever, args=[_LOOK_SECONDS], daemon=True).start()
                stack.callback(listener.shutdown)
            yield

    def answer(self, path: str, sent: dict[str, Any]) -> dict[str, object]:
        self.asked_at, bands = time.monotonic(), self.bands
        if path == "/hello":
            labels = typeahead.LABELS[bands.options.language]
            return {"labels": labels, "pause_ms": bands.options.pause_ms}
        place, text, details = Workplace(**sent["place"]), sent["prompt"], bool(sent.get("details"))
        decided = read_result(sent["decided"]) if sent.get("decided") else None
        match path:
            case "/typeahead":
                return {"view": bands.view(place, text, details, decided)}
            case "/decide" if decided:
                result = overruled(decided, sent["chosen"])
                return {"view": bands.view(place, text, details, result), "decided": result}
            case "/decide":
                result = bands.decide(place, text, previous_request(sent["transcript"], text)).result
                ballot = bands.ballot(place, text, result) if sent.get("small_model") else None
                return {"view": bands.view(place, text, details, result), "decided": result, "ballot": ballot}
            case "/pick" if decided:
                return dict(vars(bands.offer(place, fresh=True).located(decided)))
            case "/pick":
                return dict(vars(bands.decide(place, text, sent["context"], DECIDER_SECONDS)))
        raise LookupError(path)


def run_local_router(home: Home) -> None:
    """Returns at once if another is running."""
    # The one before may be on its way out.
    with suppress(Timeout), FileLock(home.router_lock, timeout=4 * _LOOK_SECONDS):
        settings = _contents(home)[0]
        router = _LocalRouter(home)
        with router.listening():
            write_atomically(home.router_address, written := json.dumps(asdict(router.address)).encode(), 0o600)
            try:
                # With other settings it leaves too, and the band starts another.
                while time.monotonic() - router.asked_at < _IDLE_SECONDS and _contents(home) == [settings, written]:
                    time.sleep(_LOOK_SECONDS)
            finally:
                home.router_address.unlink(missing_ok=True)


def _contents(home: Home) -> list[bytes]:
    contents = [b"", b""]
    for number, file in enumerate((home.settings, home.router_address)):
        with suppress(OSError):
            contents[number] = file.read_bytes()
    return contents
