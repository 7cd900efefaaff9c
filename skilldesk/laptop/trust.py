"""Which sources this laptop knows, and whether a register is the one that it knew."""

from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter

from skilldesk.disk import write_atomically
from skilldesk.errors import NotArriving
from skilldesk.home import Home
from skilldesk.laptop.download import kept_for
from skilldesk.laptop.verify import SyncState
from skilldesk.skills.export_format import REGISTER_FILE, RegisterHead
from skilldesk.skills.signature import is_signed_by


@dataclass(frozen=True)
class KnownSource:
    source: str
    key: str
    # Whether a command has named it. One that only a file named never gets the token.
    named: bool


_KNOWN = TypeAdapter(KnownSource)


def known_source(home: Home, source: str) -> KnownSource | None:
    try:
        return _KNOWN.validate_json((kept_for(home, source) / "known.json").read_bytes())
    except (OSError, ValueError):
        return None


def named_sources(home: Home) -> list[str]:
    found = []
    for file in home.sources.glob("*/known.json"):
        with suppress(OSError, ValueError):
            found.append(_KNOWN.validate_json(file.read_bytes()))
    return sorted(known.source for known in found if known.named)


def remember_source(home: Home, known: KnownSource) -> None:
    # The synced folder has the key too, so a home that cannot be written must not stop a sync.
    with suppress(OSError):
        if known != known_source(home, known.source):
            home.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_atomically(kept_for(home, known.source) / "known.json", _KNOWN.dump_json(known))


def check_signature(data: bytes, head: RegisterHead, trusted: str) -> None:
    """With no key trusted yet, the register's own will do, and so will an earlier release's lack of one."""
    if not (trusted or head.key or head.signature):
        return
    if not head.signature:
        problem = "is not signed"
    elif not is_signed_by(data, head.key):
        problem = "was changed after it was signed"
    elif trusted not in ("", head.key):
        problem = f"is signed by {head.key}, not by {trusted}"
    else:
        return
    raise NotArriving(
        f"{REGISTER_FILE} {problem}. Nothing was changed. If your curator has a new key, ask them what "
        "`skilldesk key` prints, and sync once with `--trust KEY`."
    )


def is_forked(head: RegisterHead, seen: SyncState) -> bool:
    """Whether decisions were made that do not follow from those that the folder has seen, as after a restore."""
    return bool(seen.stamp) and seen.stamp not in head.history and head.decided_at > seen.decided_at


def is_older(head: RegisterHead, seen: SyncState) -> bool:
    return head.sequence < seen.sequence or (bool(seen.stamp) and seen.stamp not in head.history)
