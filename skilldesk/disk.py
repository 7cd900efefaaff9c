"""Paths, and changes to files that a kill cannot leave half done."""

import os
import sys
from pathlib import Path

# As the C library names them. macOS calls the first RENAME_SWAP.
_RENAME_EXCHANGE = 2
_AT_FDCWD = -100
# subprocess's CREATE_NO_WINDOW. Without it, each program that the hourly sync starts on Windows opens a window.
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


def write_atomically(path: Path, data: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def exchange(draft: Path, target: Path) -> None:
    """Put `draft` at `target`, leaving whatever was there at `draft`."""
    if not os.path.lexists(target):
        draft.rename(target)
    elif not _swap_in_one_step(draft, target):
        # Some network file systems cannot swap. The target is then absent for an instant, but never mixed.
        aside = draft.with_name(draft.name + ".old")
        target.rename(aside)
        draft.rename(target)
        aside.rename(draft)


def _swap_in_one_step(first: Path, second: Path) -> bool:
    if sys.platform == "win32":
        return False
    import ctypes

    libc = ctypes.CDLL(None)
    if sys.platform == "darwin":
        return bool(libc.renamex_np(bytes(first), bytes(second), _RENAME_EXCHANGE) == 0)
    return hasattr(libc, "renameat2") and (
        libc.renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0
    )


def expanded(path: str | Path) -> Path:
    """Path.expanduser raises for a user that does not exist; this leaves such a path as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
