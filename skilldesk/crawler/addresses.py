"""Reading a source as a person typed or pasted it."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.settings.load import Settings
from skilldesk.skills.text import storable
from skilldesk.store.vocabulary import SourceKind

_REPOSITORY = re.compile(r"([A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_SCP_STYLE = re.compile(r"\w[\w.-]*@\w[\w.-]*:.+")


class Address(NamedTuple):
    kind: SourceKind
    location: str


def without_credentials(text: str) -> str:
    return re.sub(r"(?i)(https?://|(?<=://)(?=[^/@]*:))[^/]*@", r"\1", storable(text))


def address_of(text: str, settings: Settings) -> Address:
    text, home = text.strip(), urlsplit(settings.github.url)
    if not text or not text.isprintable():
        raise SkilldeskError("Name a source as owner/repo, a git URL or a folder.")
    if "://" not in text and os.path.isdir(expanded(text)):  # noqa: PTH112  Path's raises for too long a name.
        return Address(SourceKind.FOLDER, str(expanded(text).resolve()))
    if named := _REPOSITORY.fullmatch(text):
        return Address(SourceKind.GITHUB, named[1])
    if _SCP_STYLE.fullmatch(text):
        return Address(SourceKind.GIT, text.rstrip("/"))
    text = f"{home.scheme}://{text}" if text.lower().startswith((f"{home.netloc}/", f"www.{home.netloc}/")) else text
    if "://" not in text:
        raise SkilldeskError(f"There is no folder at {text}. Name a folder, owner/repo or a git URL.")
    if without_credentials(text) != text:
        raise SkilldeskError("The URL holds a password or token, which would be stored. Use GITHUB_TOKEN or ssh.")
    try:
        url = urlsplit(text)
    except ValueError as error:
        raise SkilldeskError(f"That is not a URL: {error}.") from None
    if url.scheme not in ("http", "https", "ssh", "git", "file") or url.netloc.startswith("-"):
        raise SkilldeskError("A git URL must start with https://, http://, ssh://, git:// or file://.")
    path = "/".join(url.path.removeprefix(home.path).split("/")[1:3])
    is_github = url.scheme.startswith("http") and url.netloc.lower().removeprefix("www.") == home.netloc.lower()
    if is_github and (named := _REPOSITORY.fullmatch(path)):
        return Address(SourceKind.GITHUB, named[1])
    return Address(SourceKind.GIT, f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}")


def key_of(address: Address) -> str:
    location = address.location.removesuffix(".git") if address.kind == SourceKind.GIT else address.location
    return f"{address.kind}:{location}"


def is_owner(text: str) -> bool:
    return (
        bool(re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}", text, re.ASCII))
        and not text.isdecimal()
        and not Path(text).is_dir()
    )
