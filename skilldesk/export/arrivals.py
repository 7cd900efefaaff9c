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
from skilldesk.export.folder import holds_our_export, looked_at, refresh_exports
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
        if is_here and status.machine != this_machine(desk):
            # What another home reported may be as old as the backup that this desk was restored from.
            status = _looked_at_again(desk, status, withdrawn)
        place = str(status.folder) if is_here else f"{status.folder} on {status.host}"
        if names := _names(status.holds, withdrawn):
            detail = f"The revocation of {names} has not reached the export in {place}."
            found.append(NotArrived(Where.EXPORT, str(status.folder), detail, _fix(desk, status)))
        elif names := _names(status.git_holds, withdrawn):
            detail = f"The revocation of {names} has not been committed and pushed from {place}."
            fix = "Until it is, laptops that read the repository keep what was revoked."
            found.append(NotArrived(Where.EXPORT, str(status.folder), detail, fix))
    return found


def _looked_at_again(desk: Desk, status: ExportStatus, withdrawn: Mapping[str, str]) -> ExportStatus:
    if _names(status.holds + status.git_holds, withdrawn) and holds_our_export(desk, status.folder):
        return looked_at(status)
    return status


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
    holding, uncommitted = Counter[str](), Counter[str]()
    for held, committed in session.exec(select(Laptop.held, Laptop.committed).where(~col(Laptop.retired))):
        holding.update({names[digest] for digest in held.values() if digest in names})
        uncommitted.update({names[digest] for digest in committed if digest in names})
    details = [(name, f"{name} is still on {counted(count, 'laptop')}.") for name, count in holding.items()]
    for name, count in uncommitted.items():
        details.append(
            (name, f"The removal of {name} is not committed yet in {counted(count, 'repository', 'repositories')}.")
        )
    for name, detail in sorted(details):
        yield NotArrived(Where.LAPTOPS, name, detail, f"`skilldesk fleet {shlex.quote(name)}` lists them.")
