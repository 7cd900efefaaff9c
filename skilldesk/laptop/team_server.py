"""Finding the team's server, and telling it or asking it something."""

from contextlib import suppress
from dataclasses import dataclass

import httpx
from pydantic import BaseModel

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.connection import token_for
from skilldesk.laptop.download import is_web, source_address
from skilldesk.laptop.trust import named_sources
from skilldesk.settings.load import Settings
from skilldesk.skills.text import one_line

_SECONDS = 30


@dataclass(frozen=True)
class TeamServer:
    url: str
    token: str

    def post(self, route: str, body: BaseModel) -> bytes:
        return self._call("POST", route, {}, body.model_dump_json())

    def get(self, route: str, **query: str) -> bytes:
        return self._call("GET", route, query, "")

    def _call(self, method: str, route: str, query: dict[str, str], body: str) -> bytes:
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self.token}"} if self.token else {}
        )
        try:
            url = f"{self.url}/{route}"
            reply = httpx.request(method, url, params=query, content=body, headers=headers, timeout=_SECONDS)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SkilldeskError(f"Cannot reach {self.url} ({type(error).__name__}). Check the address.") from None
        if reply.is_success:
            return reply.content
        if reply.status_code not in (404, 405):
            with suppress(ValueError, KeyError, TypeError):
                raise SkilldeskError(one_line(str(reply.json()["detail"]), 500))
        raise SkilldeskError(f"{self.url} answered HTTP {reply.status_code}. Name a skilldesk server of this release.")


def team_source(settings: Settings, typed: str = "") -> str:
    """The register that this laptop belongs to, or ''. A source that only a file has named is never taken for it."""
    if source := typed or settings.router.server_url:
        return source_address(source)
    if len(known := named_sources(Home(settings.home))) > 1:
        raise SkilldeskError(f"This laptop syncs from several sources. Name one of {', '.join(known)}.")
    return next(iter(known), "")


def find_server(settings: Settings, typed: str = "") -> TeamServer | None:
    source = team_source(settings, typed)
    return TeamServer(source, token_for(Home(settings.home), source)) if is_web(source) else None
