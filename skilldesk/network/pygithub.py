"""Lets PyGithub send its requests through one of our clients, in place of its own."""

from collections.abc import ItemsView
from typing import cast

import httpx
from github.Requester import HTTPSRequestsConnectionClass

from skilldesk.network.origins import origin_of


class _Connection:
    """The part of http.client's connection and response that PyGithub uses, for requests with no body."""

    def __init__(self, client: httpx.Client, origin: str) -> None:
        self._client = client
        self._origin = origin

    def request(self, verb: str, path: str, body: None, headers: dict[str, str], stream: bool) -> None:
        self._response = self._client.request(verb, self._origin + path, headers=headers)
        self.status = self._response.status_code

    def getresponse(self) -> "_Connection":
        return self

    def getheaders(self) -> ItemsView[str, str]:
        return self._response.headers.items()

    def read(self) -> str:
        return self._response.text


def connection_over(client: httpx.Client, api_url: str) -> HTTPSRequestsConnectionClass:
    return cast(HTTPSRequestsConnectionClass, _Connection(client, origin_of(api_url)))
