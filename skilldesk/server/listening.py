"""Binding the server, and telling hooks on this machine where it is."""

import json
import os
import socket

import uvicorn

from skilldesk.daily.suggested import read_suggestions
from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.network.origins import is_loopback
from skilldesk.server.follower import RegisterFollower
from skilldesk.server.routes import http_app
from skilldesk.settings.keys import secret
from skilldesk.store.desk import Desk

# The `skills` client opens a connection for every archive at once.
_BACKLOG = 2048


def listen(host: str, port: int, setting: str) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=_BACKLOG
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise SkilldeskError(
            f"Cannot listen on {host}:{port}: {cause}. Change {setting}.port or {setting}.host."
        ) from None


def address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


class Server:
    def __init__(self, desk: Desk) -> None:
        """Binds at once, so that a taken port is reported before anything else starts."""
        self.desk, self.settings, self._token = desk, desk.settings.server, secret("SKILLDESK_TOKEN")
        if not self._token and not is_loopback(self.settings.host):
            raise SkilldeskError(f"Serving on {self.settings.host} needs a bearer token. Set SKILLDESK_TOKEN.")
        self._socket = listen(self.settings.host, self.settings.port, "server")
        # Inherited by connections. asyncio does not set it on this kind of socket, and replies would wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = address(self.settings.host, self.settings.port)

    def run(self) -> None:
        follower = RegisterFollower(self.desk)
        follower.start((lambda: read_suggestions(self.desk), 2))
        config = uvicorn.Config(
            http_app(follower, self._token), log_level="error", backlog=_BACKLOG, timeout_graceful_shutdown=2
        )
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.settings.host, self.settings.host)
        place = {"pid": os.getpid(), "host": host, "port": self.settings.port}
        write_atomically(self.desk.home.server_address, json.dumps(place).encode())
        try:
            uvicorn.Server(config).run([self._socket])
        finally:
            follower.stop()
            (self.desk.home.server_address).unlink(missing_ok=True)
