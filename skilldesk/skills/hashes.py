"""Hashing what is on disk, without pydantic, for which the prompt hook cannot wait."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from skilldesk.skills.entry import AGENT_FILE
from skilldesk.skills.files import digest_of_hashes

# Each file's path from the folder that holds the entry, with its hash and mode.
Hashes = dict[str, list[str]]
# Matches no file.
UNKNOWN = ["", ""]
BYTECODE = re.compile(r"(?:^|/)__pycache__/[^/]+\.pyc$")
_FILE_MANAGERS = re.compile(r"(?:^|/)(?:\.DS_Store|\._[^/]+|Thumbs\.db|desktop\.ini)$")

# What a skill keeps in its own folder once it is used: the user's settings, and the packages that its scripts need.
_SETTINGS = re.compile(
    r"/(?:\.env(?:\.[^/]+|rc)?|[^/]+\.local\.(?:json|toml|ya?ml|md)"
    r"|\.?(?:config|settings|credentials|secrets|token)\.(?:json|toml|ya?ml|ini))$"
)
_PACKAGES = re.compile(r"/(?:node_modules|\.?venv)/")


def is_litter(path: str) -> bool:
    return bool(BYTECODE.search(path) or _FILE_MANAGERS.search(path))


def is_users_own(path: str) -> bool:
    """Whether a file that was added to a skill is to stay with it, and is no edit."""
    return bool(_SETTINGS.search(path) or _PACKAGES.search(path))


def digest_from(version: Hashes) -> str:
    rows = ((path.partition("/")[2] or AGENT_FILE, mode == "755", sha) for path, (sha, mode) in version.items())
    return digest_of_hashes(rows)


def on_disk(folder: Path, name: str) -> Hashes:
    """Hash every file at or under a name. A link, or anything else but a readable regular file, matches no hash."""
    found = {}
    pending = [name] if os.path.lexists(folder / name) else []
    while pending:
        path = pending.pop()
        found[path] = UNKNOWN
        with suppress(PermissionError):
            mode = (folder / path).lstat().st_mode
            if stat.S_ISDIR(mode):
                pending += [f"{path}/{child.name}" for child in (folder / path).iterdir()]
                del found[path]
            elif stat.S_ISREG(mode):
                with (folder / path).open("rb") as file:
                    sha = hashlib.file_digest(file, "sha256").hexdigest()
                found[path] = [sha, "755" if mode & stat.S_IXUSR else "644"]
    return found


def likely_versions(found: Hashes) -> list[Hashes]:
    """Return it with and without what was probably added since, as a skill may have been approved with such files."""
    without_litter = {path: value for path, value in found.items() if not is_litter(path)}
    return [found, without_litter, {path: value for path, value in without_litter.items() if not is_users_own(path)}]


def digests_at(path: Path) -> set[str]:
    """Return the digests of what an agent would load there. Installers often put a link in a skill's place."""
    real = Path(os.path.realpath(path))
    return digests_of(on_disk(real.parent, real.name))


def digests_of(found: Hashes) -> set[str]:
    return set(map(digest_from, likely_versions(found)))
