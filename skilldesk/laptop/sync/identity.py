"""The ids by which a team's server knows this laptop and its folders, at any address and after a `disconnect`."""

import platform
import uuid
from contextlib import suppress
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.state.record import CheckIns, KnownSource, LaptopRecord, ReportedFolder
from skilldesk.skills.files import sha256


def path_hash(folder: Path) -> str:
    return sha256(bytes(folder))[:16]


def identity_for(home: Home, record: LaptopRecord, url: str) -> CheckIns:
    """Once used, the ids are kept, since a machine's name can change."""
    known = record.sources.setdefault(url, KnownSource())
    used = [other.check_ins for other in record.sources.values() if other.key == known.key and other.check_ins.serial]
    if used:
        known.check_ins = max(used, key=lambda ids: ids.serial).model_copy(deep=True)
    else:
        known.check_ins.machine = _derived(_this_machine(), str(home.folder), known.key)
    return known.check_ins


def reported_folder(identity: CheckIns, folder: Path, last_path_hash: str) -> ReportedFolder:
    """A folder that was moved keeps its id, and so its row on the server."""
    for earlier in identity.folders:
        if path_hash(earlier) == last_path_hash and not earlier.exists() and folder not in identity.folders:
            return identity.folders.setdefault(folder, identity.folders.pop(earlier))
    number = _derived(identity.machine, str(folder))
    if any(reported.id == number for reported in identity.folders.values()):
        # The folder that was first at this path has moved, and has taken that id with it.
        return identity.folders.setdefault(folder, ReportedFolder())
    return identity.folders.setdefault(folder, ReportedFolder(id=number))


def _this_machine() -> str:
    """Machines that were cloned from one image may share a machine-id, and differ only in their names."""
    with suppress(OSError):
        return f"{platform.node()} {Path('/etc/machine-id').read_text('ascii')}"
    return f"{platform.node()} {uuid.getnode()}"


def _derived(*parts: str) -> str:
    return sha256(ascii(parts).encode())[:32]
