"""Telling a well-known maker's installer by its address alone. Nothing that a skill's author writes vouches for one."""

import re
import tomllib
from functools import cache

from skilldesk.judge.rules.rulebook import DATA

_NO_ADDRESS = re.compile(r"(?:--tlsv|\w+=v?)[\d.]+|(?:system\.)?net\.webclient|\.download(?:string|file)")
# A fork's commit, a pull request and an attachment can each be fetched under the maker's name.
_UNOFFICIAL = re.compile(r"\.\.|/(?:pull|files|uploads?|attachments?|~\w*|[0-9a-f]{4,40})/|[^\w./-]")
_ON_GITHUB = re.compile(
    r"github\.com/(?P<releaser>[\w-]+)/[\w.-]+/releases/.*"
    r"|(?:raw\.githubusercontent|github)\.com/(?P<owner>[\w-]+)/.*/[\w-]*(?:install|get|setup)[\w.-]*"
)
# An installer stands near the top of its maker's site, and what others have put there lies deeper.
_DEEPEST = 3


def is_well_known(command: str, saved_as: str) -> bool:
    """Says whether every address in a lower-case command is. `saved_as` is the file that it downloads to, if any."""
    words = [word for word in re.split(r"[\s\"'|()<`;]+|[$]\(", command) if word.removeprefix("./") != saved_as]
    addresses = [word for word in words if re.search(r"\w\.\w|[$]", word) and not _NO_ADDRESS.fullmatch(word)]
    return bool(addresses) and all(_is_listed(address.removeprefix("https://")) for address in addresses)


def _is_listed(address: str) -> bool:
    listed = _listed()
    if _UNOFFICIAL.search(address):
        return False
    if on_github := _ON_GITHUB.fullmatch(address):
        return (on_github["releaser"] or on_github["owner"]) in listed["github_owners"]
    host = address.partition("/")[0]
    sites = (host.removeprefix(prefix) for prefix in listed["prefixes"])
    if address.count("/") <= _DEEPEST and any(site in listed["sites"] for site in sites):
        return True
    return any(f"{address}/".startswith(f"{start}/") for start in listed["addresses"])


@cache
def _listed() -> dict[str, list[str]]:
    return tomllib.loads((DATA / "installers.toml").read_text("utf-8"))
