"""Binding the server, and telling hooks on this machine where it is."""

import json
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from skilldesk.daily.suggested import read_suggestions
from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.fleet.people import has_people
from skilldesk.network.origins import http_address, is_loopback
from skilldesk.server.follower import RegisterFollower
from skilldesk.server.request_log import logging_requests
from skilldesk.server.routes import http_app
from skilldesk.settings.keys import secret
from skilldesk.store.desk import Desk

# The `skills` client opens a connection for every archive at once.
_BACKLOG = 2048
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(host: str, port: int, setting: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise SkilldeskError(
            f"Cannot listen on {host}:{port}: {cause}. Change {setting}.port or {setting}.host."
        ) from None


class Server:
    def __init__(self, desk: Desk) -> None:
        """Binds at once, so that a taken port is reported before anything else starts."""
        self.desk = desk
        self._token = secret("SKILLDESK_TOKEN")
        host = desk.settings.server.host
        port = desk.settings.server.port
        with desk.db.read() as session:
            self.is_for_a_team = bool(self._token or desk.settings.signin.metadata_url or has_people(session))
        if not self.is_for_a_team and not is_loopback(host):
            raise SkilldeskError(
                f"Serving on {host} needs a bearer token. Set SKILLDESK_TOKEN, or run `skilldesk people add ADDRESS`."
            )
        self._socket = listen(host, port, "server")
        # Inherited by connections. asyncio does not set it on this kind of socket, and replies would wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = http_address(host, port)
        self._for_hooks = {"pid": os.getpid(), "host": _LOOPBACK_OF.get(host, host), "port": port}

    def run(self, *, logs_requests: bool = True) -> None:
        follower = RegisterFollower(self.desk)
        follower.start()
        follower.repeat(lambda: read_suggestions(self.desk), seconds=2)
        app: ASGIApp = http_app(follower, self._token)
        if logs_requests:
            app = logging_requests(app)
        config = uvicorn.Config(app, log_level="error", backlog=_BACKLOG, timeout_graceful_shutdown=2)
        write_atomically(self.desk.home.server_address, json.dumps(self._for_hooks).encode())
        try:
            uvicorn.Server(config).run([self._socket])
        finally:
            follower.stop()
            self.desk.home.server_address.unlink(missing_ok=True)
