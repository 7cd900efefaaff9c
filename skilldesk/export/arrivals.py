"""Where a revocation has not yet arrived."""

import shlex
import socket
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.export.folder import holds_our_export, refresh_exports, with_holdings
from skilldesk.export.tracking import ExportStatus, statuses, this_machine
from skilldesk.export.versions import withdrawn_slugs
from skilldesk.protocol.check_in import DIGEST_LENGTH
from skilldesk.queue.patches.following import patch_of
from skilldesk.queue.revoked_files import carried_alarms, revoked_skills
from skilldesk.registry.alarms import unaccepted
from skilldesk.registry.dependencies import CARRYING
from skilldesk.store.desk import Desk
from skilldesk.store.team_tables import LaptopFolder
from skilldesk.text.display import counted, one_line


class Where(StrEnum):
    EXPORT = "export"
    ENTRY = "entry"
    LAPTOPS = "laptops"


@dataclass(frozen=True)
class NotArrived:
    where: Where
    detail: str
    fix: str


def not_arrived(desk: Desk) -> list[NotArrived]:
    with desk.db.read() as session:
        withdrawn = withdrawn_slugs(session)
        if not withdrawn:
            return []
        elsewhere = [*_in_entries(session), *_on_laptops(session, withdrawn)]
    # The last look may have been before this revocation, or before a push.
    if _in_exports(desk, withdrawn):
        with suppress(SkilldeskError):
            refresh_exports(desk, looks_again=True)
    return _in_exports(desk, withdrawn) + elsewhere


def not_on_laptops(desk: Desk) -> list[NotArrived]:
    """Return the part that needs no look at an export, and so can be asked for every few seconds."""
    with desk.db.read() as session:
        return list(_on_laptops(session, withdrawn_slugs(session)))


def _names(digests: Iterable[str], withdrawn: Mapping[str, str]) -> str:
    return one_line(", ".join(sorted({withdrawn[digest] for digest in digests if digest in withdrawn})), 300)


def _in_exports(desk: Desk, withdrawn: Mapping[str, str]) -> list[NotArrived]:
    found = []
    for status in statuses(desk):
        if not _names(status.holds + status.git_holds, withdrawn):
            continue
        place = str(status.folder)
        if status.host != socket.gethostname():
            place += f" on {status.host}"
        elif status.machine != this_machine(desk) and holds_our_export(desk, status.folder):
            # What another home reported may be as old as the backup that this desk was restored from.
            status = with_holdings(status)
        if names := _names(status.holds, withdrawn):
            detail = f"The revocation of {names} has not reached the export in {place}."
            found.append(NotArrived(Where.EXPORT, detail, _fix(desk, status)))
        elif names := _names(status.git_holds, withdrawn):
            detail = f"The revocation of {names} has not been committed and pushed from {place}."
            fix = "Until it is, laptops that read the repository keep what was revoked."
            found.append(NotArrived(Where.EXPORT, detail, fix))
    return found


def _fix(desk: Desk, status: ExportStatus) -> str:
    fix = f"{status.problem} If it is out of use, run `skilldesk export {shlex.quote(str(status.folder))} --forget`."
    if status.machine == this_machine(desk):
        return fix.strip()
    return f"Another home keeps it, while `skilldesk serve` runs there. `{status.command}` takes it over. {fix.strip()}"


def _in_entries(session: Session) -> Iterator[NotArrived]:
    carrying = session.exec(CARRYING).all()
    revoked = revoked_skills(session) if carrying else []
    for entry, candidate in carrying:
        alarms = carried_alarms(session, candidate, revoked, patch_of(session, entry))
        for alarm in unaccepted(session, candidate, alarms):
            name = shlex.quote(entry.name)
            detail = f"{entry.name} still serves {alarm.file}, a file of the revoked {alarm.evidence}."
            fix = f"Revoke it too, or keep it with `skilldesk edit {name} --reason WHY`."
            yield NotArrived(Where.ENTRY, detail, fix)


@dataclass(frozen=True)
class RevokedInFolder:
    """The slugs that a laptop's folder holds though they are withdrawn, and those that its last commit has."""

    machine: str
    held: set[str]
    committed: set[str]


def revoked_in_folders(session: Session, withdrawn: Mapping[str, str]) -> list[RevokedInFolder]:
    names = {digest[:DIGEST_LENGTH]: name for digest, name in withdrawn.items()}
    synced = select(LaptopFolder.machine, LaptopFolder.held, LaptopFolder.committed).where(~col(LaptopFolder.retired))
    return [
        RevokedInFolder(
            machine,
            {names[digest] for digest in held.values() if digest in names},
            {names[digest] for digest in committed if digest in names},
        )
        for machine, held, committed in session.exec(synced)
    ]


def _on_laptops(session: Session, withdrawn: Mapping[str, str]) -> Iterator[NotArrived]:
    folders = revoked_in_folders(session, withdrawn)
    holding = Counter(name for _, name in {(folder.machine, name) for folder in folders for name in folder.held})
    uncommitted = Counter(name for folder in folders for name in folder.committed)
    for name in sorted(holding | uncommitted):
        fix = f"`skilldesk fleet {shlex.quote(name)}` lists them."
        if holding[name]:
            yield NotArrived(Where.LAPTOPS, f"{name} is still on {counted(holding[name], 'laptop')}.", fix)
        if uncommitted[name]:
            repositories = counted(uncommitted[name], "repository", "repositories")
            yield NotArrived(Where.LAPTOPS, f"The removal of {name} is not committed yet in {repositories}.", fix)
