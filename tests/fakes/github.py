"""A GitHub on loopback: search, REST, GraphQL, rate limits and git over real repositories.

To serve FOLDER/OWNER/NAME by hand: python -m tests.fakes.github FOLDER [PORT]
"""

import argparse
import base64
import os
import re
import shlex
import subprocess
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

from tests.fakes import github_shapes as shapes
from tests.fakes.loopback import Loopback, Reply
from tests.support import GitRepository

TOKEN = "token-for-the-stand-in"
NOT_FOUND = {"message": "Not Found", "documentation_url": "https://docs.github.com/rest", "status": "404"}
SECONDARY_LIMIT = {"message": "You have exceeded a secondary rate limit."}
_REFUSAL = b"ERR GitHub is temporarily limiting some unauthenticated downloads. Please retry later or authenticate."
THROTTLED = b"%04x%s" % (len(_REFUSAL) + 4, _REFUSAL)
_LIMITS = {"core": (60, 5000, 3600), "search": (10, 30, 60), "code_search": (0, 10, 60), "graphql": (0, 5000, 3600)}


@dataclass
class Repo:
    id: int
    name: str
    git: GitRepository
    topics: list = field(default_factory=list)
    description: str = ""
    pushed: datetime = field(default_factory=lambda: datetime.now(UTC) - timedelta(minutes=5))
    created: datetime = datetime(2025, 1, 1, tzinfo=UTC)
    stars: int = 0
    private: bool = False
    archived: bool = False
    truncated: bool = False
    block: str = ""
    # As for a fine-grained token without the Contents permission.
    hides_contents: bool = False

    @property
    def node_id(self):
        return f"R_{self.id}"


@dataclass
class Fault:
    pattern: str
    # A reply, or a function that is given the true reply and returns what to send.
    reply: object
    times: int
    after: int


class FakeGitHub(Loopback):
    def __init__(self, folder, port=0):
        super().__init__(port=port)
        self.folder, self.api = folder, f"{self.url}/api/v3"
        self.repos, self.names, self.faults = {}, {}, []
        # Overrides of a bucket's limit, and what has been used of each since its window opened.
        self.limits, self.used, self._resets = {}, Counter(), {}
        self.throttles_anonymous_git = False
        # A search of a longer `pushed:` window than this runs out of time.
        self.widest_search = timedelta.max
        self._next_id, self._lock = 100, threading.Lock()

    @property
    def environment(self):
        return {"SKILLDESK_GITHUB_URL": self.url, "SKILLDESK_GITHUB_API_URL": self.api}

    def add(self, name, files=None, *, git=None, **traits):
        self._next_id += 1
        repo = Repo(self._next_id, name, git or GitRepository(self.folder / str(self._next_id)), **traits)
        if files:
            repo.git.commit(files)
        self.repos[repo.id], self.names[name.lower()] = repo, repo.id
        return repo

    def rename(self, repo, name):
        """The old name redirects until another repository takes it."""
        repo.name, self.names[name.lower()] = name, repo.id

    def delete(self, repo):
        del self.repos[repo.id]

    def fail(self, pattern, reply, times=10**9, after=0):
        self.faults.append(Fault(pattern, reply, times, after))

    def count(self, pattern=""):
        return sum(bool(re.search(pattern, request.path)) for request in self.requests)

    def answer(self, request):
        reply = self._api(request) if request.path.startswith("/api/") else self._git(request)
        for fault in self.faults:
            if fault.times and re.search(fault.pattern, request.path):
                fault.after -= 1
                if fault.after < 0:
                    fault.times -= 1
                    return fault.reply(reply) if callable(fault.reply) else fault.reply
        return reply

    def _api(self, request):
        path, given = request.path.removeprefix("/api/v3"), request.headers.get("authorization", "")
        bucket = {"/search/repositories": "search", "/search/code": "code_search", "/api/graphql": "graphql"}
        bucket = bucket.get(path, "core")
        anonymous, with_token, seconds = _LIMITS[bucket]
        if given.partition(" ")[2] != TOKEN and (given or not anonymous):
            return Reply(401, {"message": "Bad credentials" if given else "Requires authentication"})
        limit = self.limits.get(bucket, with_token if given else anonymous)
        with self._lock:
            if time.time() >= self._resets.get(bucket, 0):
                self._resets[bucket], self.used[bucket] = int(time.time()) + seconds, 0
            self.used[bucket] += 1
            left = limit - self.used[bucket]
        if left < 0:
            error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}
            reply = (
                Reply(200, {"errors": [error]}) if bucket == "graphql" else Reply(403, {"message": error["message"]})
            )
        elif path == "/rate_limit":
            with self._lock:
                self.used[bucket] -= 1
            rate = {"limit": limit, "remaining": left + 1, "reset": self._resets[bucket], "used": self.used[bucket]}
            reply = Reply(200, {"resources": {"core": rate, "search": rate}, "rate": rate})
        elif bucket == "core":
            reply = self._rest(path, bool(given))
        else:
            reply = self._graphql(request) if bucket == "graphql" else self._search(bucket, request, bool(given))
        state = {"limit": limit, "remaining": max(left, 0), "reset": self._resets[bucket], "resource": bucket}
        reply.headers |= {f"x-ratelimit-{name}": value for name, value in state.items()}
        return reply

    def _rest(self, path, has_token):
        match = re.fullmatch(r"(?:/repos/([^/]+/[^/]+)|/repositories/(\d+))(?:/git/trees/(\w+))?", path)
        name, number, commit = match.groups() if match else ("", "0", "")
        repo = self.repos.get(self.names.get(name.lower()) if name else int(number))
        if not repo or (repo.private and not has_token):
            return Reply(404, NOT_FOUND)
        if repo.block:
            body = {"message": "Repository access blocked", "block": {"reason": repo.block}}
            return Reply(451 if repo.block == "dmca" else 403, body)
        if name and name.lower() != repo.name.lower():
            moved = f"{self.api}/repositories/{repo.id}{path.removeprefix(f'/repos/{name}')}"
            return Reply(301, {"message": "Moved Permanently", "url": moved}, {"Location": moved})
        if not commit:
            return Reply(200, shapes.repository(repo, self.api))
        if not repo.git.head:
            return Reply(409, {"message": "Git Repository is empty."})
        tree = repo.git.tree(commit)
        return Reply(200, {"sha": commit, "truncated": repo.truncated, "tree": tree[:2] if repo.truncated else tree})

    def _graphql(self, request):
        ids = request.json["variables"]["ids"]
        if len(ids) > 100:
            return Reply(200, {"errors": [{"type": "ARGUMENT_LIMIT", "message": "You may not provide more than 100."}]})
        repos = [self.repos.get(int(node_id.removeprefix("R_"))) for node_id in ids]
        nodes = [shapes.node(repo) if repo and not repo.block else None for repo in repos]
        errors = [
            {"type": "NOT_FOUND", "path": ["nodes", at], "message": "Could not resolve to a node."}
            for at, node in enumerate(nodes)
            if not node
        ]
        for at, repo in enumerate(repos):
            if nodes[at] and repo.hides_contents:
                nodes[at]["defaultBranchRef"] = None
                message = "Resource not accessible by personal access token"
                errors.append({"type": "FORBIDDEN", "path": ["nodes", at, "defaultBranchRef"], "message": message})
        return Reply(200, {"data": {"nodes": nodes}} | ({"errors": errors} if errors else {}))

    def _search(self, bucket, request, has_token):
        parameters = request.parameters
        size, page = min(int(parameters.get("per_page", 30)), 100), int(parameters.get("page", 1))
        if page * size > 1000:
            return Reply(422, {"message": "Only the first 1000 search results are available", "documentation_url": ""})
        terms = shlex.split(parameters["q"])
        qualifiers = dict(term.split(":", 1) for term in terms if ":" in term)
        if "pushed" in qualifiers:
            first, last = map(datetime.fromisoformat, qualifiers["pushed"].split(".."))
            if last - first > self.widest_search:
                return Reply(200, {"total_count": 0, "incomplete_results": True, "items": []})
        repos = [repo for repo in self.repos.values() if not repo.block and (has_token or not repo.private)]
        if bucket == "search":
            words = [term.lower() for term in terms if ":" not in term]
            hits = [(repo,) for repo in repos if _matches(repo, words, qualifiers)]
            hits.sort(key=lambda hit: (hit[0].pushed, hit[0].id), reverse=True)
        else:
            least, most = map(int, qualifiers.get("size", "0..393216").split(".."))
            trees = {git: git.tree(git.head) if git.head else [] for git in {repo.git for repo in repos}}
            files = [(repo, item) for repo in repos for item in trees[repo.git]]
            hits = [
                (repo, item)
                for repo, item in files
                if qualifiers["filename"].lower() in item["path"].lower() and least <= item.get("size", -1) <= most
            ]
        shape = shapes.repository if bucket == "search" else shapes.code_hit
        items = [shape(*hit, self.api) for hit in hits[(page - 1) * size : page * size]]
        reply = Reply(200, {"total_count": len(hits), "incomplete_results": False, "items": items})
        if page * size < min(len(hits), 1000):
            reply.headers["Link"] = (
                f'<{self.url}{request.path}?{urlencode(parameters | {"page": page + 1})}>; rel="next"'
            )
        return reply

    def _git(self, request):
        name, rest = re.fullmatch(r"/(.*?)(?:\.git)?(?:/(info/refs|git-upload-pack))?", request.path).groups("")
        repo = self.repos.get(self.names.get(name.lower()))
        given = base64.b64decode(request.headers.get("authorization", "Basic ")[6:]).decode()
        if not repo or (repo.private and not given.endswith(f":{TOKEN}")):
            return Reply(404 if given else 401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if repo.block:
            return Reply(403)
        if self.throttles_anonymous_git and not given:
            return Reply(200, THROTTLED, {"Content-Type": "application/x-git-upload-pack-advertisement"})
        if name.lower() != repo.name.lower():
            return Reply(301, b"", {"Location": f"{self.url}/{repo.name}.git/{rest}?{request.query}"})
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROJECT_ROOT": str(repo.git.folder),
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "PATH_INFO": f"/{rest}",
            "QUERY_STRING": request.query,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
        }
        options = ["-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"]
        output = subprocess.run(
            ["git", *options, "http-backend"], input=request.body, env=environment, capture_output=True
        )
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)


def _matches(repo, words, qualifiers):
    for name in {"pushed", "created"} & qualifiers.keys():
        first, last = map(datetime.fromisoformat, qualifiers[name].split(".."))
        if not first <= getattr(repo, name).replace(microsecond=0) <= last:
            return False
    return (
        ("topic" not in qualifiers or qualifiers["topic"] in repo.topics)
        and repo.name.startswith(f"{qualifiers['user']}/" if "user" in qualifiers else "")
        and all(word in f"{repo.name} {repo.description}".lower() for word in words)
    )


def serve_folder(github, folder):
    """Each OWNER/NAME in it is a git repository, or a plain folder that is served as one commit."""
    for path in sorted(path for path in folder.glob("*/*") if path.is_dir()):
        name = f"{path.parent.name}/{path.name}"
        if (path / ".git").exists():
            github.add(name, git=GitRepository(path), topics=["agent-skills"])
        else:
            github.add(name, topics=["agent-skills"]).git.commit_folder(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve FOLDER/OWNER/NAME as a GitHub on loopback.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("port", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, FakeGitHub(Path(scratch), arguments.port) as github:
        serve_folder(github, arguments.folder.resolve())
        for name, value in (github.environment | {"GITHUB_TOKEN": TOKEN}).items():
            print(f"export {name}={value}", flush=True)
        threading.Event().wait()
