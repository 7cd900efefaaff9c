"""Reading an export from a folder or a URL, never past the size that is expected."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.settings.keys import secret
from skilldesk.skills.export_format import REGISTER_FILE

# The file's bytes; or, if it is longer than the given size, something that is too.
Read = Callable[[str, int], bytes]


@contextmanager
def reader(source: str) -> Iterator[Read]:
    source = source.removesuffix(REGISTER_FILE) or "."
    if not source.lower().startswith(("http://", "https://")):
        yield lambda path, most: _from_folder(expanded(source.removeprefix("file://")), path, most)
        return
    import httpx

    if "@" in urlsplit(source).netloc:
        raise SkilldeskError("The URL holds a password. Set SKILLDESK_TOKEN instead.")
    token = secret("SKILLDESK_TOKEN")
    # Uncompressed, so that a small reply cannot unpack into a huge one. httpx drops the token at another host.
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def read(path: str, most: int) -> bytes:
        data = bytearray()
        try:
            with client.stream("GET", f"{source.rstrip('/')}/{quote(path)}") as response:
                if response.status_code != 200:
                    fix = (
                        "Set SKILLDESK_TOKEN to the server's"
                        if response.status_code in (401, 403)
                        else "Check the address"
                    )
                    raise SkilldeskError(f"{source} answered HTTP {response.status_code} for {path}. {fix}.")
                for chunk in response.iter_raw():
                    data += chunk
                    if len(data) > most:
                        break
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SkilldeskError(f"Cannot read {source} ({type(error).__name__}). Nothing was changed.") from None
        return bytes(data)

    with httpx.Client(headers=headers, timeout=30, follow_redirects=True) as client:
        yield read


def _from_folder(folder: Path, path: str, most: int) -> bytes:
    file = (folder / path).resolve()
    if not file.is_relative_to(folder.resolve()) or not file.is_file():
        raise SkilldeskError(f"{folder} does not hold {path}. Name an export's folder, or a URL with its http://.")
    with file.open("rb") as opened:
        return opened.read(min(most, file.stat().st_size) + 1)
