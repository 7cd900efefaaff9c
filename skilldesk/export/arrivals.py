"""Where a revocation has not yet arrived."""

import shlex
import socket
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.export.folder import refresh_exports
from skilldesk.export.known import ExportStatus, statuses, this_machine
from skilldesk.export.versions import withdrawn_slugs
from skilldesk.protocol.check_in import DIGEST_LENGTH
from skilldesk.queue.revoked_files import carried_alarms, revoked_skills
from skilldesk.registry.alarms import unaccepted
from skilldesk.registry.dependencies import CARRYING
from skilldesk.store.desk import Desk
from skilldesk.store.team_tables import Laptop
from skilldesk.text.display import counted, one_line


class Where(StrEnum):
    EXPORT = "export"
    ENTRY = "entry"
    LAPTOPS = "laptops"


@dataclass(frozen=True)
class NotArrived:
    where: Where
    # The export's folder, the entry that carries the files, or the entry that laptops hold.
    name: str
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


def _names(digests: Iterable[str], withdrawn: Mapping[str, str]) -> str:
    return one_line(", ".join(sorted({withdrawn[digest] for digest in digests if digest in withdrawn})), 300)


def _in_exports(desk: Desk, withdrawn: Mapping[str, str]) -> list[NotArrived]:
    found = []
    for status in statuses(desk):
        is_here = status.host == socket.gethostname()
        place = str(status.folder) if is_here else f"{status.folder} on {status.host}"
        if names := _names(status.holds, withdrawn):
            detail = f"The revocation of {names} has not reached the export in {place}."
            found.append(NotArrived(Where.EXPORT, str(status.folder), detail, _fix(desk, status)))
        elif names := _names(status.git_holds, withdrawn):
            detail = f"The revocation of {names} has not been committed and pushed from {place}."
            fix = "Until it is, laptops that read the repository keep what was revoked."
            found.append(NotArrived(Where.EXPORT, str(status.folder), detail, fix))
    return found


def _fix(desk: Desk, status: ExportStatus) -> str:
    command = f"skilldesk export {shlex.quote(str(status.folder))}"
    cause = status.problem
    if status.machine != this_machine(desk):
        again = f"{command} {status.selection}".strip()
        cause = f"Another home keeps it, while `skilldesk serve` runs there. `{again}` takes it over. {cause}"
    return f"{cause.strip()} If it is out of use, run `{command} --forget`.".strip()


def _in_entries(session: Session) -> Iterator[NotArrived]:
    carrying = session.exec(CARRYING).all()
    revoked = revoked_skills(session) if carrying else []
    for entry, candidate in carrying:
        for alarm in unaccepted(session, candidate, carried_alarms(session, candidate, revoked)):
            name = shlex.quote(entry.name)
            detail = f"{entry.name} still serves {alarm.file}, a file of the revoked {alarm.evidence}."
            fix = f"Revoke it too, or keep it with `skilldesk edit {name} --reason WHY`."
            yield NotArrived(Where.ENTRY, entry.name, detail, fix)


def _on_laptops(session: Session, withdrawn: Mapping[str, str]) -> Iterator[NotArrived]:
    names = {digest[:DIGEST_LENGTH]: name for digest, name in withdrawn.items()}
    counts: dict[str, int] = {}
    for held in session.exec(select(Laptop.held).where(~col(Laptop.retired))):
        for name in {names[digest] for digest in held.values() if digest in names}:
            counts[name] = counts.get(name, 0) + 1
    for name, count in sorted(counts.items()):
        detail = f"{name} is still on {counted(count, 'laptop')}."
        yield NotArrived(Where.LAPTOPS, name, detail, f"`skilldesk fleet {shlex.quote(name)}` lists them.")
