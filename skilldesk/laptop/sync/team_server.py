"""The team's server: which it is, which token it may have, and telling it or asking it something."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from pydantic import BaseModel

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.state.record_file import read_record
from skilldesk.laptop.sync.download import is_web, reader, source_address
from skilldesk.laptop.sync.tokens import TeamLogin, login_for
from skilldesk.network.clients import cause_of, client
from skilldesk.protocol.export_format import REGISTER_FILE, Register, read_register
from skilldesk.settings.load import Settings
from skilldesk.text.display import one_line

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class TeamServer:
    url: str
    login: TeamLogin

    def post(self, route: str, body: BaseModel) -> bytes:
        return self._call("POST", route, {}, body.model_dump_json())

    def get(self, route: str, **query: str) -> bytes:
        return self._call("GET", route, query, "")

    def _call(self, method: str, route: str, query: dict[str, str], body: str) -> bytes:
        headers = {"Content-Type": "application/json"}
        try:
            with client(_TIMEOUT_SECONDS, self.login.bearer) as http:
                reply = http.request(method, f"{self.url}/{route}", params=query, content=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SkilldeskError(f"Cannot reach {self.url} ({cause_of(error)}). Check the address.") from None
        if reply.is_success:
            return reply.content
        if reply.status_code == 401:
            raise SkilldeskError(f"{self.url} answered HTTP 401. {self.login.advice}")
        # These two mean that it has no such route, so their detail would not help.
        if reply.status_code not in (404, 405):
            with suppress(ValueError, KeyError, TypeError):
                raise SkilldeskError(one_line(str(reply.json()["detail"]), 500))
        raise SkilldeskError(f"{self.url} answered HTTP {reply.status_code}. Name a skilldesk server.")


def team_source(settings: Settings, typed: str = "") -> str:
    """Return the register that this laptop belongs to, or ''. It is never one that only a file has named."""
    if source := typed or settings.router.server_url:
        return source_address(source)
    record = read_record(Home(settings.home))
    if record.connection:
        return record.connection.source
    named = sorted(source for source, known in record.sources.items() if known.named)
    if len(named) > 1:
        raise SkilldeskError(f"This laptop syncs from several sources. Name one of {', '.join(named)}.")
    return next(iter(named), "")


def find_server(settings: Settings, typed: str = "") -> TeamServer | None:
    source = team_source(settings, typed)
    return TeamServer(source, login_for(Home(settings.home), source)) if is_web(source) else None


def is_own_server(settings: Settings, source: str) -> bool:
    """At its public address, this desk's server asks everyone for a token."""
    return source.rstrip("/") == settings.server.url.rstrip("/")


def asks_for_a_token(source: str) -> bool:
    if not is_web(source):
        return False
    try:
        with client(_TIMEOUT_SECONDS) as http:
            return http.head(f"{source}/{REGISTER_FILE}").status_code == 401
    except httpx.HTTPError as error:
        raise SkilldeskError(f"Cannot reach {source} ({cause_of(error)}). Check the address.") from None


def read_team_register(settings: Settings, source: str) -> Register:
    """Its signature is not checked, so nothing may be installed from it."""
    limits = settings.limits
    login = login_for(Home(settings.home), source)
    with tempfile.TemporaryDirectory() as scratch, reader(source, Home(Path(scratch)), login, limits) as export:
        return read_register(export.read(REGISTER_FILE, limits.table_bytes), Register)
