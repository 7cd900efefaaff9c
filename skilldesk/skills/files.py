"""A skill's files and their digest."""

import hashlib
import json
import stat
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skilldesk.skills.entry import Kind, main_file

SCRIPT_ENDINGS = (
    ".sh",
    ".bash",
    ".zsh",
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".ps1",
    ".bat",
    ".cmd",
    ".php",
)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class File:
    path: str
    data: bytes
    executable: bool = False

    @cached_property
    def sha256(self) -> str:
        return sha256(self.data)

    @property
    def text(self) -> str:
        return self.data.decode("utf-8-sig", "replace")

    @property
    def is_binary(self) -> bool:
        # Control characters are counted, so that one planted NUL cannot take a text file out of the reviewer's sight.
        head = self.data[:8192]
        return b"\0" in head and sum(map(head.count, range(9))) > len(head) / 100


def is_script(file: File) -> bool:
    return file.path.lower().endswith(SCRIPT_ENDINGS) or file.data.startswith(b"#!")


def main_of(files: Iterable[File], kind: Kind) -> File:
    return next(file for file in files if file.path == main_file(kind))


def digest_of(files: Iterable[File]) -> str:
    return digest_of_hashes((file.path, file.executable, file.sha256) for file in files)


def digest_of_hashes(files: Iterable[tuple[str, bool, str]]) -> str:
    """Format 1: SHA-256 of a version line and the sorted (path, execute bit, content hash) rows as JSON."""
    return sha256(b"skilldesk-digest-1\n" + json.dumps(sorted(files), separators=(",", ":")).encode())


def folded(path: str) -> str:
    """Returns the path as a file system that ignores case and accents' encoding sees it."""
    return unicodedata.normalize("NFC", path).casefold()


def path_problem(paths: Iterable[str]) -> str | None:
    """Says why these relative paths cannot all be written inside one folder on every file system, if so."""
    # How each file or folder was first spelt, and whether it is a file.
    spellings: dict[str, tuple[str, bool]] = {}
    for path in paths:
        parts = path.split("/")
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in path) or "\\" in path:
            return f"the file name {path!r} holds a backslash, a control character or bytes that are not UTF-8"
        if any(part in ("", ".", "..") or folded(part) == ".git" for part in parts) or path[1:2] == ":":
            return f"the path {path!r} would leave its folder or reach into .git"
        if len(path.encode()) > 700 or max(len(part.encode()) for part in parts) > 255:
            return f"the path {path[:60]!r}… is too long for a file system"
        for depth in range(1, len(parts) + 1):
            item = ("/".join(parts[:depth]), depth == len(parts))
            first = spellings.setdefault(folded(item[0]), item)
            if first != item:
                return f"{first[0]!r} and {item[0]!r} collide on a file system that ignores case"
    return None


def write_files(folder: Path, files: Iterable[File], *, read_only: bool = False) -> None:
    for file in files:
        target = folder / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.data)
        mode = 0o755 if file.executable else 0o644
        target.chmod(mode & ~stat.S_IWUSR if read_only else mode)
