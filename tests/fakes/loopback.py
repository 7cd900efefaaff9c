"""A small HTTP server on loopback, which the stand-ins build on."""

import gzip
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict
    body: bytes

    @property
    def parameters(self):
        return dict(parse_qsl(self.query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    # Seconds between the body's bytes.
    trickle: float = 0


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class Loopback:
    """Keeps every request. Subclasses, or a function given here, answer them."""

    def __init__(self, answer=None, port=0):
        self.requests = []
        self.answer = answer or self.answer
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                body = gzip.decompress(body) if headers.get("content-encoding") == "gzip" else body
                path, _, query = self.path.partition("?")
                owner.requests.append(request := Request(self.command, unquote(path), query, headers, body))
                reply = owner.answer(request)
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    sent = {"Content-Type": "application/json"} | reply.headers | {"Content-Length": len(data)}
                    for name, value in sent.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    for part in [data[n : n + 1] for n in range(len(data))] if reply.trickle else [data]:
                        self.wfile.write(part)
                        time.sleep(reply.trickle)

            do_GET = do_POST = respond

            def log_message(self, *_):
                pass

        self._server = _Server(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def answer(self, request):
        return Reply()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
