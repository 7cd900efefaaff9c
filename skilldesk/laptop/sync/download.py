"""Reading an export from a folder, a URL or a git repository, never past the size that is expected."""

import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import httpx

from skilldesk.disk import expanded, write_atomically
from skilldesk.errors import SkilldeskError, TokenRefused
from skilldesk.git.remote import open_remote
from skilldesk.home import Home
from skilldesk.laptop.sync.git_export import GitExport
from skilldesk.laptop.sync.tokens import TeamLogin
from skilldesk.network.clients import cause_of, client
from skilldesk.protocol.check_in import HAS_NO_TOKEN
from skilldesk.protocol.export_format import REGISTER_FILE
from skilldesk.skills.files import sha256
from skilldesk.skills.limits import Limits

_SECONDS, _LEAST_BYTES_A_SECOND = 30, 5000
_GIT = re.compile(
    r"(?:ssh|git|git\+\w+)://\w|\w[\w.-]*@\w[\w.-]*:|file://.*#"
    r"|https?://(?:[^#]*(?:\.git/?(?:#|$)|/_git/)|(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/(?!.*/raw/))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reader:
    # The file's bytes; or, if it is longer than the given size, something that is too.
    read: Callable[[str, int], bytes]
    # Told of files before they are read, for a source that sends many at once.
    expect: Callable[[Collection[str]], None] = lambda _: None
    # The names of those that a web source has replied with.
    headers: Collection[str] = ()


def is_web(source: str) -> bool:
    """A server or a static site."""
    return source.lower().startswith(("http://", "https://")) and not _GIT.match(source)


def source_address(typed: str) -> str:
    """One spelling for each source, which means the same from any folder."""
    source = typed.strip().removesuffix(REGISTER_FILE) or "."
    if not source.isprintable():
        raise SkilldeskError("A source's address cannot hold a control character.")
    user = re.match(r"[\w+]+://([^/]*)@", source)
    if user and (":" in user[1] or is_web(source)):
        raise SkilldeskError("The URL holds a password. Set SKILLDESK_TOKEN, or use git's credential helper.")
    if is_web(source) or _GIT.match(source):
        return source.removesuffix("index.html").rstrip("/")
    return str(expanded(source.removeprefix("file://")).absolute())


@contextmanager
def reader(source: str, home: Home, login: TeamLogin, limits: Limits) -> Iterator[Reader]:
    if is_web(source):
        heard = set[str]()
        with _web_reader(source, home, login, heard) as read:
            yield Reader(read, headers=heard)
    elif _GIT.match(source) or (Path(source, "HEAD").is_file() and not Path(source, REGISTER_FILE).exists()):
        with _git_reader(source, home, limits) as git:
            yield git
    else:
        yield Reader(partial(_from_folder, Path(source)))


@contextmanager
def _git_reader(source: str, home: Home, limits: Limits) -> Iterator[Reader]:
    url, _, place = source.partition("#") if _GIT.match(source) else (Path(source).as_uri(), "", "")
    scratch = Path(tempfile.gettempdir())
    with (
        open_remote(url.removeprefix("git+"), scratch, limits, {}, with_login=True) as remote,
        closing(GitExport(remote, place)) as export,
    ):

        def read(path: str, most: int) -> bytes:
            if path != REGISTER_FILE:
                return export.read(path, most)
            commit, data = _last_register(home, source)
            if commit != export.commit:
                export.fetch([path])
                _keep_register(home, source, export.commit, data := export.read(path, most))
            return data

        yield Reader(read, export.fetch)


@contextmanager
def _web_reader(source: str, home: Home, login: TeamLogin, heard: set[str]) -> Iterator[Callable[[str, int], bytes]]:
    def read(path: str, most: int) -> bytes:
        tag, known = _last_register(home, source) if path == REGISTER_FILE else ("", b"")
        data, started = bytearray(), time.monotonic()
        # Uncompressed, so that a small reply cannot unpack into a huge one.
        headers = {"Accept-Encoding": "identity"}
        if tag:
            headers["If-None-Match"] = tag
        try:
            with http.stream("GET", f"{source}/{quote(path)}", headers=headers, follow_redirects=True) as reply:
                heard.update(reply.headers)
                if tag and reply.status_code == 304:
                    return known
                if HAS_NO_TOKEN in reply.headers:
                    raise SkilldeskError(
                        f"{source} has no token, so it answers only its own machine. "
                        "Set SKILLDESK_TOKEN on the desk and restart it, then use that token here."
                    )
                if (status := reply.status_code) in (401, 403):
                    raise TokenRefused(f"{source} answered HTTP {status} for {path}. {login.advice}")
                if status != 200:
                    raise SkilldeskError(f"{source} answered HTTP {status} for {path}. {_fix(status)}")
                for chunk in reply.iter_raw():
                    data += chunk
                    if len(data) > most:
                        return bytes(data)
                    if time.monotonic() - started > _SECONDS + len(data) / _LEAST_BYTES_A_SECOND:
                        raise httpx.ReadTimeout("too slow")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SkilldeskError(f"Cannot read {source} ({cause_of(error)}).") from None
        if path == REGISTER_FILE and (tag := reply.headers.get("etag", "")) and tag.isascii():
            _keep_register(home, source, tag, bytes(data))
        return bytes(data)

    with client(_SECONDS, login.bearer) as http:
        yield read


def _fix(status: int) -> str:
    return "Try again later." if status >= 500 else "Check the address; a git repository's ends in .git."


def _cache_of(home: Home, source: str) -> Path:
    return home.sources / sha256(source.encode(errors="replace"))[:24] / "last-register"


def _keep_register(home: Home, source: str, tag: str, data: bytes) -> None:
    with suppress(OSError):
        home.make_private()
        home.sources.mkdir(exist_ok=True, mode=0o700)
        write_atomically(_cache_of(home, source), f"{tag}\n{sha256(data)}\n".encode() + data)


def _last_register(home: Home, source: str) -> tuple[str, bytes]:
    """Its ETag or commit, and its bytes, if they are whole."""
    with suppress(OSError, ValueError):
        tag, recorded, data = _cache_of(home, source).read_bytes().split(b"\n", 2)
        if sha256(data) == recorded.decode():
            return tag.decode("ascii"), data
    return "", b""


def _from_folder(folder: Path, path: str, most: int) -> bytes:
    file = (folder / path).resolve()
    if not file.is_relative_to(folder.resolve()) or not file.is_file():
        raise SkilldeskError(f"{folder} does not hold {path}. Name an export's folder, or a URL with its http://.")
    with file.open("rb") as opened:
        return opened.read(min(most, file.stat().st_size) + 1)
