"""GitHub's REST and GraphQL APIs, with their rate limits shared through the database."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from skilldesk.crawler.hosts.git_host import HostStopped, RateLimited, Unavailable
from skilldesk.deadline import within
from skilldesk.errors import SkilldeskError
from skilldesk.git.tree import MODES
from skilldesk.settings.keys import secret
from skilldesk.settings.load import GitHubSettings
from skilldesk.skills.reading.layout import Node
from skilldesk.store.database import Database
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.vocabulary import SourceResult
from skilldesk.text.display import one_line

if TYPE_CHECKING:
    import httpx
    from github.Requester import Requester

# As GitHub sent it.
Payload = dict[str, Any]
_ATTEMPTS = 3
_MOST_WAITS = 10
_MOST_LONE_FAILURES = 2
_HEADS = """query($ids:[ID!]!){ nodes(ids:$ids){ ... on Repository{
  id databaseId nameWithOwner isArchived defaultBranchRef{ target{ oid } } } } }"""


class ServerTrouble(SkilldeskError):
    """This request failed or timed out; another may not."""


class ApiReply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Payload


@dataclass(frozen=True)
class Repository:
    id: int
    node_id: str
    name: str
    archived: bool = False
    # None when it was not asked for; '' when the repository is empty.
    head: str | None = None
    # Why GraphQL would not give the head.
    problem: str = ""

    @classmethod
    def from_rest(cls, item: Payload) -> "Repository":
        return cls(item["id"], item["node_id"], item["full_name"], item.get("archived", False))


class GitHubApi:
    """One for each thread: PyGithub's connection keeps the state of its request."""

    def __init__(self, db: Database, settings: GitHubSettings) -> None:
        self.db, self.settings = db, settings
        self.host = urlsplit(self.settings.url).netloc.lower()
        self._token = secret("GITHUB_TOKEN")
        self.has_token = bool(self._token)
        self._waits = self._lone_failures = 0
        # GitHub names no end to its limit on git, so that is kept for this run only.
        self.git_stopped: RateLimited | None = None

    def repository(self, name_or_id: str | int) -> Repository:
        reply = self._rest(f"/repositories/{name_or_id}" if isinstance(name_or_id, int) else f"/repos/{name_or_id}")
        if reply.status == 404:
            raise Unavailable(
                SourceResult.GONE, "GitHub has no such repository. Check the name; a private one needs GITHUB_TOKEN."
            )
        if "block" in reply.body:
            raise Unavailable(
                SourceResult.UNAVAILABLE, f"GitHub has blocked it ({one_line(str(reply.body['block'].get('reason')))})."
            )
        return Repository.from_rest(_accepted(reply))

    def listing(self, name: str, commit: str) -> dict[str, Node] | None:
        """Every path with its size; None where the API cannot give them all, so that git must."""
        try:
            reply = self._rest(f"/repos/{name}/git/trees/{commit}", {"recursive": "1"})
        except ServerTrouble:
            return None
        if reply.status != 200 or reply.body.get("truncated", True):
            return None
        return {
            item["path"]: Node(MODES.get(item["mode"], "file"), item["sha"], item.get("size"))
            for item in reply.body["tree"]
            if item["type"] != "tree"
        }

    def search(self, kind: str, query: str, page: int) -> Payload:
        parameters = {"q": query, "per_page": "100", "page": str(page)}
        if kind == "code":
            return _accepted(self._rest("/search/code", parameters, "code_search"))
        return _accepted(self._rest("/search/repositories", parameters | {"sort": "updated"}, "search"))

    def heads(self, node_ids: Sequence[str]) -> list[Repository | None]:
        """At most 100. None is a repository that GraphQL does not show, for whatever reason."""
        try:
            reply = self._call(
                "graphql", lambda: self._graphql(node_ids), attempts=1 if len(node_ids) > 1 else _ATTEMPTS
            )
            nodes = (_accepted(reply).get("data") or {}).get("nodes")
            if nodes is None:
                raise ServerTrouble("GitHub's GraphQL API gave no data.")
        except ServerTrouble:
            if len(node_ids) == 1:
                # One repository may be at fault, and must not hold up the rest; several mean that GitHub is.
                self._lone_failures += 1
                if self._lone_failures > _MOST_LONE_FAILURES:
                    raise
                return [None]
            middle = len(node_ids) // 2
            return self.heads(node_ids[:middle]) + self.heads(node_ids[middle:])
        self._lone_failures = 0
        problems = {
            error["path"][1]: f"GitHub would not show its branches: {one_line(str(error.get('message'))).rstrip('.')}. "
            "GITHUB_TOKEN needs the Contents permission (read) on this repository."
            for error in reply.body.get("errors", [])
            if "defaultBranchRef" in (error.get("path") or [])
        }
        return [
            Repository(
                node["databaseId"],
                node["id"],
                node["nameWithOwner"],
                node["isArchived"],
                ((node["defaultBranchRef"] or {}).get("target") or {}).get("oid", ""),
                problems.get(position, ""),
            )
            if node
            else None
            for position, node in enumerate(nodes)
        ]

    @cached_property
    def _requester(self) -> "Requester":
        import github

        # Our client sends its requests, and adds the token.
        return github.Github(
            base_url=self.settings.api_url,
            user_agent="skilldesk",
            seconds_between_requests=None,
            api_version="2022-11-28",
        ).requester

    def _rest(self, path: str, parameters: dict[str, str] | None = None, bucket: str = "core") -> ApiReply:
        def send() -> ApiReply:
            import httpx

            from skilldesk.network.clients import cause_of
            from skilldesk.network.pygithub import connection_over

            connection = connection_over(self._client, self.settings.api_url)
            try:
                status, headers, text = self._requester.requestJson("GET", path, dict(parameters or {}), cnx=connection)
            except httpx.ReadTimeout:
                return ApiReply(504, {}, {})
            except (httpx.HTTPError, RuntimeError, AssertionError) as error:
                raise ConnectionError(cause_of(error)) from None
            return ApiReply(status, headers, _json(text))

        return self._call(bucket, send)

    @cached_property
    def _client(self) -> "httpx.Client":
        from skilldesk.network.clients import Bearer, client

        return client(self.settings.timeout_seconds, Bearer(self.settings.api_url, self._token))

    def _graphql(self, node_ids: Sequence[str]) -> ApiReply:
        import httpx

        from skilldesk.network.clients import cause_of

        query = {"query": _HEADS, "variables": {"ids": node_ids}}
        try:
            response = self._client.post(self.settings.graphql_url, json=query, headers={"User-Agent": "skilldesk"})
        except httpx.ReadTimeout:
            return ApiReply(504, {}, {})
        except httpx.HTTPError as error:
            raise ConnectionError(cause_of(error)) from None
        body = _json(response.text)
        # GraphQL reports its limits under 200.
        is_limited = any("rate limit" in str(error.get("message")).lower() for error in body.get("errors", []))
        return ApiReply(429 if is_limited else response.status_code, response.headers, body)

    def _call(self, bucket: str, send: Callable[[], ApiReply], attempts: int = _ATTEMPTS) -> ApiReply:
        failures = limited = 0
        while True:
            self._wait_for(bucket)
            try:
                reply = self._in_time(send)
            except ConnectionError as error:
                reply = ApiReply(0, {}, {"message": str(error)})
            if reply.status == 401:
                raise HostStopped("GitHub refused GITHUB_TOKEN. Set a valid token, or unset it.")
            if _is_rate_limit(reply):
                until = self._pause(bucket, reply, limited)
                if (limited := limited + 1) == _ATTEMPTS:
                    raise self._limited(until)
            elif 0 < reply.status < 500:
                if reply.headers.get("x-ratelimit-remaining") == "0":
                    self._pause(bucket, reply, 0)
                return reply
            elif (failures := failures + 1) < (attempts if reply.status else _ATTEMPTS):
                time.sleep(self.settings.retry_seconds * failures)
            elif reply.status:
                raise ServerTrouble(f"GitHub failed or timed out (HTTP {reply.status}). The next run tries again.")
            else:
                raise HostStopped(
                    f"Cannot reach GitHub at {self.settings.api_url} ({reply.body['message']}). "
                    "Check the network and github.api_url."
                )

    def _in_time(self, send: Callable[[], ApiReply]) -> ApiReply:
        """The clients' own time-outs are for each read, so a reply that trickles in would never meet them."""
        try:
            return within(self.settings.timeout_seconds, send)
        except TimeoutError:
            # The abandoned call still holds its client.
            vars(self).pop("_requester", None)
            vars(self).pop("_client", None)
            return ApiReply(504, {}, {})

    def _pause(self, bucket: str, reply: ApiReply, earlier: int) -> float:
        retry_after, reset = (str(reply.headers.get(name, "")) for name in ("retry-after", "x-ratelimit-reset"))
        if retry_after.isdigit():
            bucket, until = "all", time.time() + int(retry_after)
        elif reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            until = float(reset)
        else:
            bucket, until = "all", time.time() + 60 * 2**earlier
        # No limit lasts longer than an hour, whatever a header says.
        until = min(until, time.time() + 3700)
        with self.db.write() as session:
            set_marker(session, self._pauses, marker(session, self._pauses, dict[str, float]) | {bucket: until})
        return until

    @property
    def _pauses(self) -> str:
        return f"github-pauses:{self.host}:{'token' if self.has_token else 'anonymous'}"

    def _wait_for(self, bucket: str) -> None:
        with self.db.read() as session:
            pauses = marker(session, self._pauses, dict[str, float])
        until = max(pauses.get(bucket, 0), pauses.get("all", 0))
        wait = until - time.time()
        if wait > 0:
            if wait > self.settings.longest_wait_seconds or self._waits >= _MOST_WAITS:
                raise self._limited(until)
            self._waits += 1
            time.sleep(wait)

    def _limited(self, until: float) -> RateLimited:
        hint = "" if self.has_token else " Setting GITHUB_TOKEN raises it."
        clock = f"{datetime.fromtimestamp(until, UTC):%H:%M} UTC"
        return RateLimited(f"GitHub's rate limit holds until {clock}; the next run resumes.{hint}")


def _json(text: str) -> Payload:
    try:
        body = json.loads(text)
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _is_rate_limit(reply: ApiReply) -> bool:
    if reply.status != 403 or "block" in reply.body:
        return reply.status == 429
    return (
        "retry-after" in reply.headers
        or reply.headers.get("x-ratelimit-remaining") == "0"
        or "rate limit" in str(reply.body.get("message")).lower()
    )


def _accepted(reply: ApiReply) -> Payload:
    if reply.status != 200 or not reply.body:
        message = one_line(str(reply.body.get("message", "not its usual JSON; check github.api_url")))
        raise SkilldeskError(f"GitHub answered HTTP {reply.status}: {message}")
    return dict(reply.body)
