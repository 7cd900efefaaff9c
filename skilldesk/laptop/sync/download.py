"""Reading an export from a folder, a URL or a git repository, never past the size that is expected."""

import re
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

import httpx

from skilldesk.disk import expanded, write_atomically
from skilldesk.errors import SkilldeskError, TokenRefused
from skilldesk.git.remote import Remote, open_remote
from skilldesk.git.tree import GitTree
from skilldesk.home import Home
from skilldesk.laptop.sync.tokens import TeamLogin
from skilldesk.network.clients import cause_of, client
from skilldesk.protocol.check_in import HAS_NO_TOKEN, INVITATION, ZONE
from skilldesk.protocol.export_format import REGISTER_FILE
from skilldesk.skills.files import sha256
from skilldesk.skills.limits import Limits

_TIMEOUT_SECONDS = 30
# A download that is slower, once the timeout has passed, is given up.
_LEAST_BYTES_A_SECOND = 5000
_LONGEST_REFUSAL = 4096
_GIT = re.compile(
    r"(?:ssh|git|git\+\w+)://\w|git\+file://|\w[\w.-]*@\w[\w.-]*:|file://.*#"
    r"|https?://(?:[^#]*(?:\.git/?(?:#|$)|/_git/)|(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/(?!.*/raw/))",
    re.IGNORECASE,
)


def is_web(source: str) -> bool:
    """Whether it is a server or a static site."""
    return source.lower().startswith(("http://", "https://")) and not _GIT.match(source)


def git_place(source: str) -> tuple[str, str] | None:
    """Return a git source's URL, and what follows its #."""
    if _GIT.match(source):
        url, _, place = source.removeprefix("git+").partition("#")
        return url, place
    if Path(source, "HEAD").is_file() and not Path(source, REGISTER_FILE).exists():
        return Path(source).as_uri(), ""
    return None


def source_address(typed: str) -> str:
    """Return the one spelling of a source, which means the same from any folder."""
    source = typed.strip().removesuffix(REGISTER_FILE) or "."
    if not source.isprintable():
        raise SkilldeskError("A source's address cannot hold a control character.")
    user = re.match(r"[\w+]+://([^/]*)@", source)
    if user and (":" in user[1] or is_web(source)):
        raise SkilldeskError("The URL holds a password. Set SKILLDESK_TOKEN, or use git's credential helper.")
    if is_web(source) or _GIT.match(source):
        return source.removesuffix("index.html").rstrip("/")
    return str(expanded(source.removeprefix("file://")).absolute())


class Reader(Protocol):
    takes_check_ins: bool = False
    # The time zone of the team's weeks, as its server names it.
    zone: str = ""

    def read(self, path: str, most: int) -> bytes:
        """Return the file's bytes; or, if it is longer than `most`, something that is too."""

    def prefetch(self, paths: Collection[str]) -> None:
        """Get ready to read these files, where the source can send many at once."""
        return


@contextmanager
def reader(source: str, home: Home, login: TeamLogin, limits: Limits) -> Iterator[Reader]:
    cache = _RegisterCache(home, source)
    if is_web(source):
        with client(_TIMEOUT_SECONDS, login.bearer) as http:
            yield _WebReader(source, http, login, cache)
        return
    in_git = git_place(source)
    if not in_git:
        yield _FolderReader(Path(source))
        return
    url, place = in_git
    with (
        open_remote(url, Path(tempfile.gettempdir()), limits, {}, with_login=True) as remote,
        closing(_GitReader(remote, place, cache)) as export,
    ):
        yield export


class _RegisterCache:
    """A source's last register.json with its ETag or commit, so that one which has not changed is not sent again."""

    def __init__(self, home: Home, source: str) -> None:
        self._home = home
        self._file = home.sources / sha256(source.encode(errors="replace"))[:24] / "last-register"

    def load(self) -> tuple[str, bytes]:
        with suppress(OSError, ValueError):
            tag, recorded, data = self._file.read_bytes().split(b"\n", 2)
            if sha256(data) == recorded.decode():
                return tag.decode("ascii"), data
        return "", b""

    def save(self, tag: str, data: bytes) -> None:
        with suppress(OSError):
            self._home.make_private()
            self._home.sources.mkdir(exist_ok=True, mode=0o700)
            write_atomically(self._file, f"{tag}\n{sha256(data)}\n".encode() + data)


class _FolderReader(Reader):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, path: str, most: int) -> bytes:
        file = (self._folder / path).resolve()
        if not file.is_relative_to(self._folder.resolve()) or not file.is_file():
            raise SkilldeskError(
                f"{self._folder} does not hold {path}. Name an export's folder, or a URL with its http://."
            )
        with file.open("rb") as opened:
            return opened.read(min(most, file.stat().st_size) + 1)


class _WebReader(Reader):
    def __init__(self, source: str, http: httpx.Client, login: TeamLogin, cache: _RegisterCache) -> None:
        self._source = source
        self._http = http
        self._login = login
        self._cache = cache

    def read(self, path: str, most: int) -> bytes:
        tag, cached = self._cache.load() if path == REGISTER_FILE else ("", b"")
        # Uncompressed, so that a small reply cannot unpack into a huge one.
        headers = {"Accept-Encoding": "identity"}
        if tag:
            headers["If-None-Match"] = tag
        started = time.monotonic()
        try:
            with self._http.stream(
                "GET", f"{self._source}/{quote(path)}", headers=headers, follow_redirects=True
            ) as reply:
                self.takes_check_ins |= INVITATION in reply.headers
                self.zone = reply.headers.get(ZONE, self.zone)
                if tag and reply.status_code == 304:
                    return cached
                self._check_status(reply, path)
                data = _body(reply, most, started)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SkilldeskError(f"Cannot read {self._source} ({cause_of(error)}).") from None
        tag = reply.headers.get("etag", "")
        if path == REGISTER_FILE and tag and tag.isascii() and len(data) <= most:
            self._cache.save(tag, data)
        return data

    def _check_status(self, reply: httpx.Response, path: str) -> None:
        if HAS_NO_TOKEN in reply.headers:
            raise SkilldeskError(
                f"{self._source} has no token, so it answers only its own machine. "
                "Set SKILLDESK_TOKEN on the desk and restart it, then use that token here."
            )
        problem = f"{self._source} answered HTTP {reply.status_code} for {path}."
        if reply.status_code in (401, 403):
            body = _body(reply, _LONGEST_REFUSAL, time.monotonic())
            raise TokenRefused(f"{problem} {self._login.advice}", body)
        if reply.is_server_error:
            raise SkilldeskError(f"{problem} Try again later.")
        if reply.status_code != 200:
            raise SkilldeskError(f"{problem} Check the address; a git repository's ends in .git.")


def _body(reply: httpx.Response, most: int, started: float) -> bytes:
    data = bytearray()
    for chunk in reply.iter_raw():
        data += chunk
        if len(data) > most:
            break
        if time.monotonic() - started > _TIMEOUT_SECONDS + len(data) / _LEAST_BYTES_A_SECOND:
            raise httpx.ReadTimeout("too slow")
    return bytes(data)


class _GitReader(Reader):
    """Nothing is checked out, and only the files that are needed are fetched."""

    def __init__(self, remote: Remote, place: str, cache: _RegisterCache) -> None:
        """`place` is BRANCH, BRANCH:FOLDER, :FOLDER or empty. Never a tag or commit, which no revocation reaches."""
        branch, _, folder = place.partition(":")
        self._remote = remote
        self._cache = cache
        self._prefix = f"{folder.strip('/')}/".lstrip("/")
        self._lock = threading.Lock()
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        lines = remote.ask("ls-remote", "--", remote.url, ref).decode(errors="replace").splitlines()
        self._commit = next((line.split()[0] for line in lines if line.endswith(f"\t{ref}")), "")
        if not self._commit:
            raise SkilldeskError(f"{remote.url} has no {f'branch {branch}' if branch else 'default branch'}.")

    @cached_property
    def _tree(self) -> GitTree:
        return GitTree(self._remote, self._commit)

    def prefetch(self, paths: Collection[str]) -> None:
        paths = [self._prefix + path for path in paths]
        for path in paths:
            if path not in self._tree.listing:
                raise SkilldeskError(
                    f"{self._remote.url} does not hold {path}. Commit an export with `git add --force`."
                )
        if paths:
            self._tree.fetch(paths)

    def read(self, path: str, most: int) -> bytes:
        if path != REGISTER_FILE:
            return self._read_fetched(path, most)
        commit, data = self._cache.load()
        if commit != self._commit:
            self.prefetch([path])
            data = self._read_fetched(path, most)
            self._cache.save(self._commit, data)
        return data

    def _read_fetched(self, path: str, most: int) -> bytes:
        path = self._prefix + path
        if (self._tree.listing[path].size or 0) > most:
            raise SkilldeskError(f"{path} is larger than {most:,} bytes.")
        with self._lock:
            return self._tree.read([path])[path]

    def close(self) -> None:
        if "_tree" in vars(self):
            self._tree.close()
