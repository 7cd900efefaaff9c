"""Reading an export from a folder, a URL or a git repository, never past the size that is expected."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from skilldesk.disk import expanded, write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.skills.export_format import REGISTER_FILE
from skilldesk.skills.files import sha256

# The file's bytes; or, if it is longer than the given size, something that is too.
Read = Callable[[str, int], bytes]
_SECONDS, _LEAST_BYTES_A_SECOND = 30, 5000


def is_web(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def source_address(typed: str) -> str:
    """One spelling for each source, which means the same from any folder."""
    source = typed.strip().removesuffix(REGISTER_FILE) or "."
    if not is_web(source):
        return str(expanded(source.removeprefix("file://")).absolute())
    if "@" in source.split("/")[2]:
        raise SkilldeskError("The URL holds a password. Set SKILLDESK_TOKEN instead.")
    return source.removesuffix("index.html").rstrip("/")


def kept_for(home: Home, source: str) -> Path:
    """Where this laptop keeps what it knows of a source."""
    return home.sources / sha256(source.encode(errors="replace"))[:24]


@contextmanager
def reader(source: str, home: Home, token: str) -> Iterator[Read]:
    if is_web(source):
        with web_reader(source, home, token) as read:
            yield read
    else:
        yield lambda path, most: _from_folder(Path(source), path, most)


@contextmanager
def web_reader(source: str, home: Home, token: str) -> Iterator[Read]:
    import httpx

    last = kept_for(home, source) / "last-register"
    # Uncompressed, so that a small reply cannot unpack into a huge one. httpx drops the token at another host.
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def read(path: str, most: int) -> bytes:
        tag, known = _last_reply(last) if path == REGISTER_FILE else ("", b"")
        data, started = bytearray(), time.monotonic()
        try:
            with client.stream(
                "GET", f"{source}/{quote(path)}", headers={"If-None-Match": tag} if tag else {}
            ) as reply:
                if tag and reply.status_code == 304:
                    return known
                if (status := reply.status_code) != 200:
                    raise SkilldeskError(f"{source} answered HTTP {status} for {path}. {_fix(status)}")
                for chunk in reply.iter_raw():
                    data += chunk
                    if len(data) > most:
                        return bytes(data)
                    if time.monotonic() - started > _SECONDS + len(data) / _LEAST_BYTES_A_SECOND:
                        raise httpx.ReadTimeout("too slow")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SkilldeskError(f"Cannot read {source} ({type(error).__name__}).") from None
        if path == REGISTER_FILE and (tag := reply.headers.get("etag", "")) and tag.isascii():
            with suppress(OSError):
                home.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                write_atomically(last, f"{tag}\n{sha256(bytes(data))}\n".encode() + data)
        return bytes(data)

    with httpx.Client(headers=headers, timeout=_SECONDS, follow_redirects=True) as client:
        yield read


def _fix(status: int) -> str:
    if status in (401, 403):
        return "Set SKILLDESK_TOKEN to the server's, and name its address in the command."
    return "Try again later." if status >= 500 else "Check the address; a git repository's ends in .git."


def _last_reply(file: Path) -> tuple[str, bytes]:
    """Its ETag and bytes, if they are whole."""
    with suppress(OSError, ValueError):
        tag, recorded, data = file.read_bytes().split(b"\n", 2)
        if sha256(data) == recorded.decode():
            return tag.decode("ascii"), data
    return "", b""


def _from_folder(folder: Path, path: str, most: int) -> bytes:
    file = (folder / path).resolve()
    if not file.is_relative_to(folder.resolve()) or not file.is_file():
        raise SkilldeskError(f"{folder} does not hold {path}. Name an export's folder, or a URL with its http://.")
    with file.open("rb") as opened:
        return opened.read(min(most, file.stat().st_size) + 1)
