"""Reading a source as a person typed or pasted it."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.settings.load import Settings
from skilldesk.store.vocabulary import SourceKind
from skilldesk.text.display import one_line, storable

_NAME = r"(?P<name>[A-Za-z0-9][\w-]*/(?!\.\.?(?:$|[/@#]))[\w.-]+?)(?:\.git)?"
_SHORTHAND = re.compile(rf"{_NAME}(?:/(?P<rest>[^@#]*))?(?:[@#](?P<ref>.+))?", re.ASCII)
_ON_GITHUB = re.compile(rf"/{_NAME}(?:@(?P<ref>.+)|(?P<page>/.*))?", re.ASCII)
_GITHUB_PAGE = re.compile(r"/(?:tree|blob|raw|commits?|releases/tag)/(?P<place>.+)")
_SCP_STYLE = re.compile(r"\w[\w.-]*@\w[\w.-]*:.+")
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com", "codeberg.org")
# A host's web page, and the path that git reads it from. A `place` is a ref, perhaps followed by a folder.
_PAGES = {
    r"(.+?)(?:\.git)?/-/(?:tree|blob|raw|commits?|tags)/(?P<place>.+)": r"\1.git",  # GitLab
    r"(.*/_git/[^/]+)(?:/commit/(?P<place>\w+))?": r"\1",  # Azure DevOps
    r"(.*)/projects/([^/]+)/repos/([^/]+)(?:/browse(?P<folder>/.*)?)?": r"\1/scm/\2/\3.git",  # Bitbucket Server
    r"(/[^/]+/[^/]+)/src/(?:branch|tag|commit)/(?P<place>.+)": r"\1.git",  # Gitea and Forgejo
    r"(/[^/]+/[^/]+)/(?:src|tree|blob|commits?)/(?P<place>.+)(?<!\.git)": r"\1.git",  # Bitbucket, other GitHubs
}
# In characters. Every host's tokens are longer.
_LONGEST_USER = 19


class Address(NamedTuple):
    kind: SourceKind
    location: str
    # A branch, tag or commit. A web address runs it into a folder, and only the repository can tell where it ends.
    ref: str = ""
    folder: str = ""
    ref_holds_folder: bool = False


def without_credentials(text: str) -> str:
    return re.sub(r"(?i)(https?://|(?<=://)(?=[^/@]*:))[^/]*@", r"\1", storable(text))


def address_of(text: str, settings: Settings, *, on_disk: bool = True) -> Address:
    """Without `on_disk`, nothing in the answer tells what this machine holds."""
    text = text.strip()
    github = urlsplit(settings.github.url)
    if not text or not text.isprintable():
        raise SkilldeskError("Name a source as owner/repo, a git URL or a folder.")
    if on_disk and "://" not in text:
        path = expanded(text)
        if os.path.isdir(path):  # noqa: PTH112  Path's raises for too long a name.
            return Address(SourceKind.FOLDER, str(path.resolve()))
        if os.path.isfile(path):  # noqa: PTH113
            raise SkilldeskError(f"{text} is a file. Name the folder that holds it.")
    if named := _SHORTHAND.fullmatch(text):
        rest = (named["rest"] or "").strip("/")
        if page := _GITHUB_PAGE.fullmatch(f"/{rest}"):
            return Address(SourceKind.GITHUB, named["name"], page["place"], ref_holds_folder=True)
        return Address(SourceKind.GITHUB, named["name"], named["ref"] or "", rest)
    if _SCP_STYLE.fullmatch(text):
        location, _, ref = text.partition("#")
        return Address(SourceKind.GIT, location.rstrip("/"), ref)
    host = text.partition("/")[0].lower().removeprefix("www.")
    if "/" in text and host in (github.netloc, *_PUBLIC_HOSTS):
        text = f"{github.scheme if host == github.netloc else 'https'}://{text}"
    if "://" not in text:
        missing = f"There is no folder at {text}. Name a folder, owner/repo or a git URL."
        raise SkilldeskError(missing if on_disk else "Name a GitHub owner, owner/repo or a repository's address.")
    return _at_url(_checked_url(text), github)


def _at_url(url: SplitResult, github: SplitResult) -> Address:
    """`github` is the address of the team's GitHub."""
    if not url.scheme.startswith("http"):
        return Address(SourceKind.GIT, _joined(url, url.path), unquote(url.fragment))
    host = url.netloc.rpartition("@")[2].lower().removeprefix("www.")
    if host == "raw.githubusercontent.com" and github.netloc == "github.com":
        return _on_github(re.sub(r"^(/[^/]+/[^/]+)/", r"\1/raw/", url.path), "")
    if host == github.netloc.lower():
        return _on_github(url.path.removeprefix(github.path), url.fragment)
    return _on_another_host(url)


def _checked_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
    except ValueError:
        raise SkilldeskError("That is not a URL. Check its host and port.") from None
    # Azure DevOps and Bitbucket put an account's name in the addresses that they offer for cloning.
    user = url.username or ""
    is_account = url.password is None and (len(user) <= _LONGEST_USER or user in url.path.split("/"))
    if without_credentials(text) != text and not is_account:
        raise SkilldeskError(
            "The URL holds a password or token, which would be stored. "
            "Use GITHUB_TOKEN, ssh or git's credential helper."
        )
    if url.scheme not in ("http", "https", "ssh", "git", "file") or url.netloc.startswith("-"):
        raise SkilldeskError("A git URL must start with https://, http://, ssh://, git:// or file://.")
    return url


def _joined(url: SplitResult, path: str) -> str:
    user, at, host = url.netloc.rpartition("@")
    return f"{url.scheme}://{user}{at}{host.lower()}{path.rstrip('/')}"


def _on_github(path: str, fragment: str) -> Address:
    named = _ON_GITHUB.fullmatch(path.rstrip("/"))
    if named and not named["page"]:
        # GitHub's own links to a front page end in these.
        if fragment in ("readme", "readme-ov-file"):
            fragment = ""
        return Address(SourceKind.GITHUB, named["name"], unquote(named["ref"] or fragment))
    if named and (page := _GITHUB_PAGE.fullmatch(named["page"])):
        return Address(SourceKind.GITHUB, named["name"], unquote(page["place"]), ref_holds_folder=True)
    raise _not_a_tree(path)


def _on_another_host(url: SplitResult) -> Address:
    path = url.path.rstrip("/")
    query = dict(parse_qsl(url.query))
    for pattern, clone in _PAGES.items():
        if page := re.fullmatch(pattern, path):
            location = _joined(url, page.expand(clone))
            parts = page.groupdict("")
            place = unquote(parts.get("place", ""))
            # Bitbucket shows a branch whose name has a slash as its commit, and names it in the query.
            if query.get("at") and re.match(r"[0-9a-f]{40}\b", place):
                return Address(SourceKind.GIT, location, query["at"], place.partition("/")[2])
            if place:
                return Address(SourceKind.GIT, location, place, ref_holds_folder=True)
            ref = query.get("at") or re.sub("^G[BTC]", "", query.get("version", "")) or unquote(url.fragment)
            folder = unquote(parts.get("folder", "")) or query.get("path", "")
            return Address(SourceKind.GIT, location, ref, folder.strip("/"))
    if "/-/" in path or "/_git/" in path:
        raise _not_a_tree(path)
    return Address(SourceKind.GIT, _joined(url, path), unquote(url.fragment) or query.get("ref", ""))


def _not_a_tree(path: str) -> SkilldeskError:
    return SkilldeskError(
        f"The page {one_line(path or '/')} is not a repository, or a branch, tag, commit or folder of one. "
        "Paste the address of the page that lists the skill's files."
    )


def key_of(address: Address) -> str:
    """Returns what identifies the address's source, until its host gives an id."""
    location = address.location
    if address.kind == SourceKind.GIT:
        location = without_credentials(location).removesuffix(".git")
    if address.ref:
        location += f"#{address.ref}"
    return f"{address.kind}:{location}"


def is_owner(text: str, *, on_disk: bool = True) -> bool:
    """Says whether the text names a GitHub owner, and not a source's number or a folder."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}", text, re.ASCII) or text.isdecimal():
        return False
    return not (on_disk and Path(text).is_dir())
