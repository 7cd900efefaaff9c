"""Installing an export into an agent's folders. What was withdrawn goes first, whatever else fails."""

import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from skilldesk.errors import NotArriving, SkilldeskError
from skilldesk.home import Home, default_home
from skilldesk.laptop.check_in import check_in
from skilldesk.laptop.download import Reader, is_web, reader, source_address
from skilldesk.laptop.pins import PINS_FILE, Pins
from skilldesk.laptop.record import Destination
from skilldesk.laptop.record_file import read_record
from skilldesk.laptop.sync_notes import SyncNotes
from skilldesk.laptop.synced import STATE_FILE
from skilldesk.laptop.synced_folder import SyncedFolder, SyncReport, name_on_disk
from skilldesk.laptop.team_server import TeamServer
from skilldesk.laptop.tokens import TeamLogin, login_for, no_login
from skilldesk.laptop.trust import check_signature, follows_on
from skilldesk.laptop.verify import SyncState
from skilldesk.skills.check_in import INVITATION
from skilldesk.skills.collections import known_names, within
from skilldesk.skills.entry import Kind
from skilldesk.skills.export_format import REGISTER_FILE, ExportedEntry, Register, RegisterHead, read_register
from skilldesk.skills.limits import Limits
from skilldesk.skills.listing import over_budget
from skilldesk.skills.signature import checked_key
from skilldesk.skills.text import counted

# Shows the lines, asks the question, and raises unless the answer is yes.
Confirm = Callable[[str, Sequence[str]], None]
Targets = Mapping[Kind, SyncedFolder]


@dataclass(frozen=True)
class Choice:
    """With neither, everything."""

    collections: Sequence[str] = ()
    entries: Sequence[str] = ()


def _refuse(question: str, lines: Sequence[str]) -> None:
    raise SkilldeskError(" ".join([*lines, "That needs confirmation: run `skilldesk sync`."]))


def sync(
    source: str,
    folders: Mapping[Kind, Path],
    limits: Limits,
    *,
    choice: Choice | None = None,
    pins: Pins | None = None,
    only_revocations: bool = False,
    trust: str = "",
    token: str = "",
    dry_run: bool = False,
    reset: bool = False,
    confirm: Confirm = _refuse,
    home: Home | None = None,
) -> SyncReport:
    """With no source or no choice, the one that the pins name or the folders remember. A choice outranks the pins."""
    home, report = home or default_home(), SyncReport()
    record = read_record(home)
    targets = {kind: SyncedFolder(folder, report, dry_run=dry_run) for kind, folder in folders.items()}
    first = next(iter(targets.values()))
    earlier = record.destinations.get(first.folder)
    is_named = bool(source)
    report.source = source = source_address(source or _remembered_source(first, pins, earlier))
    known = record.sources.get(source)
    if not (is_named or known):
        warning = f"{PINS_FILE if pins else STATE_FILE} names {source}, which this laptop has not synced from before."
        confirm("Install skills from it?", [warning, "Your agent will follow its skills. It is not sent your token."])
    is_named = is_named or bool(known and known.named)
    login = login_for(home, source, token) if is_named and is_web(source) else no_login(source)
    trusted = checked_key(trust) if trust else ""
    notes = SyncNotes(home, source, report, dry_run=dry_run)
    with ExitStack() as stack:
        stack.enter_context(notes.noting_failure())
        export, data, head = stack.enter_context(_opened(source, home, login, limits))
        for target in targets.values():
            is_switch = reset and target.state.source != source and target.state.id != head.id
            own_key = "" if is_switch else (pins and pins.key) or target.state.key
            check_signature(data, head, trusted or (known and known.key) or own_key)
            if not reset and target.state.id not in ("", head.id):
                raise NotArriving(
                    f"{target.folder} was filled from another register. Check the source, or use --reset to switch."
                )
        revoked = notes.heard(head, record, is_named=is_named, token=login.bearer.token)
        behind = [] if reset else [target.state for target in targets.values() if not follows_on(head, target.state)]
        if not behind:
            revoked |= {digest: slug for slug, digests in head.withdrawn.items() for digest in digests}
        for kind, target in targets.items():
            stack.enter_context(target.held())
            _take_over(target, kind, pins, earlier)
            target.withdraw(revoked)
        if behind:
            raise _not_following_on(head, behind[0], report)
        is_good = not report.failed
        report.sequence = head.sequence
        notes.destination(targets, is_pinned=bool(pins) or only_revocations)
        try:
            for target in targets.values():
                _note_register(target.state, head, source)
                stack.callback(_save, target, report)
            if not only_revocations:
                register = _without_revoked(read_register(data, Register), revoked, report)
                if pins and not choice:
                    wanted = _as_pinned(register, targets, pins, revoked, report)
                else:
                    wanted = _as_chosen(register, targets, choice, confirm, report)
                _install(register, export, targets, wanted, limits, report)
        except SkilldeskError as error:
            report.failed.append(f"{error} Nothing was installed.")
        except OSError as error:
            report.failed.append(f"Cannot install into {first.folder}: {error.strerror}.")
        finally:
            notes.destination(targets, is_pinned=bool(pins) or only_revocations)
            notes.ended(is_good=is_good)
    if INVITATION in export.headers and is_named and not dry_run:
        server = TeamServer(source, login)
        report.notices += check_in(home, server, folders.values(), is_pinned=bool(pins) or only_revocations)
    return report


def _remembered_source(first: SyncedFolder, pins: Pins | None, earlier: Destination | None) -> str:
    if pins:
        return pins.source
    if first.state.source:
        return first.state.source
    if earlier:
        return earlier.source
    raise SkilldeskError(f"{first.folder} remembers no source. Name an export's folder, URL or git URL.")


@contextmanager
def _opened(source: str, home: Home, login: TeamLogin, limits: Limits) -> Iterator[tuple[Reader, bytes, RegisterHead]]:
    with ExitStack() as stack:
        try:
            export = stack.enter_context(reader(source, home, login, limits))
            data = export.read(REGISTER_FILE, limits.table_bytes)
            if len(data) > limits.table_bytes:
                raise SkilldeskError(f"{REGISTER_FILE} is larger than limits.table_bytes ({limits.table_bytes:,}).")
            head = read_register(data, RegisterHead)
        except (SkilldeskError, OSError) as error:
            raise NotArriving(str(error)) from error
        yield export, data, head


def _take_over(target: SyncedFolder, kind: Kind, pins: Pins | None, earlier: Destination | None) -> None:
    """What the pins say of the folder; or, if its own state is lost, what the laptop's record does."""
    if pins:
        target.adopt(pins.digests_of(kind))
        target.state.collections = pins.collections
        target.state.chosen = pins.entries
    elif earlier and not target.state.source:
        target.adopt(earlier.digests.get(kind, {}))
        target.state.collections = earlier.collections
        target.state.chosen = earlier.entries


def _not_following_on(head: RegisterHead, seen: SyncState, report: SyncReport) -> NotArriving:
    removed = f" Removed, as revoked: {', '.join(report.removed)}." if report.removed else ""
    return NotArriving(
        f"This export (sequence {head.sequence}) is older than the one last seen ({seen.sequence}), or its history has "
        f"forked.{removed} Nothing was installed. If the register was restored from a backup, use --reset."
    )


def _without_revoked(register: Register, revoked: Collection[str], report: SyncReport) -> Register:
    """A register that was restored from a backup may offer what this laptop knows to be revoked."""
    for entry in register.entries:
        if entry.digest in revoked:
            report.notices.append(
                f"{entry.slug} was revoked, which the register has forgotten, so it is left out. Tell your curator, "
                "who can revoke it again, and then undo that if it should come back."
            )
    entries = [entry for entry in register.entries if entry.digest not in revoked]
    earlier = [entry for entry in register.earlier if entry.digest not in revoked]
    return register.model_copy(update={"entries": entries, "earlier": earlier})


def _note_register(state: SyncState, head: RegisterHead, source: str) -> None:
    state.source, state.key, state.id, state.sequence = source, head.key, head.id, head.sequence
    state.stamp = head.history[-1] if head.history else ""
    state.synced_at = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _save(target: SyncedFolder, report: SyncReport) -> None:
    try:
        target.save()
    except OSError as error:
        report.failed.append(f"Cannot write {target.folder / STATE_FILE}: {error.strerror}.")


def _as_chosen(
    register: Register, targets: Targets, choice: Choice | None, confirm: Confirm, report: SyncReport
) -> list[ExportedEntry]:
    """Also removes the rest, and has the folders remember the choice."""
    before = next(iter(targets.values())).state
    remembered = Choice(before.collections, before.chosen)
    choice = _checked(choice, register, remembered) if choice else remembered
    gone = {*choice.collections} - {*register.collections} | {*choice.entries} - {e.slug for e in register.entries}
    report.notices += [f"{name} was chosen, but is no longer in the register." for name in sorted(gone)]
    wanted = within(register.entries, choice.collections, choice.entries)
    report.notices += over_budget(wanted, "of these skills")
    leaving = {
        kind: target.state.installed.keys() - {name_on_disk(entry) for entry in wanted if entry.kind == kind}
        for kind, target in targets.items()
    }
    revoked = {row.slug for row in register.revoked}
    deselected = sorted(name for names in leaving.values() for name in names if name.removesuffix(".md") not in revoked)
    if deselected and (choice != remembered or register.selection != before.selection):
        lines = [f"Removed, as revoked: {', '.join(report.removed)}."] if report.removed else []
        lines.append(f"The selection has changed, and leaves out what was not revoked: {', '.join(deselected)}.")
        confirm(f"Remove {counted(len(deselected), 'entry', 'entries')}?", lines)
    for kind, target in targets.items():
        target.remove(leaving[kind])
        state = target.state
        state.collections, state.chosen, state.selection = [*choice.collections], [*choice.entries], register.selection
    return wanted


def _as_pinned(
    register: Register, targets: Targets, pins: Pins, revoked: Collection[str], report: SyncReport
) -> list[ExportedEntry]:
    """Also removes the rest."""
    versions = {(entry.location, entry.digest): entry for entry in [*register.earlier, *register.entries]}
    wanted, withdrawn = [], set()
    for place, digest in pins.digests.items():
        slug = (name := place.partition("/")[2]).removesuffix(".md")
        if entry := versions.get((place, digest)):
            wanted.append(entry)
        elif digest in revoked or any(row.slug == slug for row in register.revoked):
            withdrawn.add(name)
            report.notices.append(f"{name} is pinned, but that version was revoked. Run `skilldesk sync --update`.")
        else:
            report.failed.append(f"The export does not hold {name} as pinned. Run `skilldesk sync --update`.")
    for kind, target in targets.items():
        target.remove(target.state.installed.keys() - (pins.digests_of(kind).keys() - withdrawn))
        target.state.selection = register.selection
    return wanted


def _install(
    register: Register,
    export: Reader,
    targets: Targets,
    wanted: Sequence[ExportedEntry],
    limits: Limits,
    report: SyncReport,
) -> None:
    missing = {
        target: _within_limits(target.compare([entry for entry in wanted if entry.kind == kind]), limits, report)
        for kind, target in targets.items()
    }
    if sum(file.size for own in missing.values() for entry in own for file in entry.files) > limits.sync_bytes:
        raise SkilldeskError(f"The export is over limits.sync_bytes ({limits.sync_bytes:,}).")
    for target, entries in missing.items():
        target.stage(entries, export, {(entry.slug, entry.digest) for entry in register.entries})
    for target in missing:
        target.install()


def _checked(typed: Choice, register: Register, remembered: Choice) -> Choice:
    """A new name must be in the register. One that is remembered may have left it since."""
    collections = known_names(typed.collections, {*register.collections, *remembered.collections})
    slugs = {slug: slug for slug in remembered.entries} | {entry.name: entry.slug for entry in register.entries}
    slugs |= {entry.slug: entry.slug for entry in register.entries}
    if unknown := [name for name in typed.entries if name not in slugs]:
        raise SkilldeskError(f"{unknown[0]!r} is not in this export.")
    return Choice(collections, sorted({slugs[name] for name in typed.entries}))


def _within_limits(entries: list[ExportedEntry], limits: Limits, report: SyncReport) -> list[ExportedEntry]:
    fitting = []
    for entry in entries:
        amounts = {"skill_files": len(entry.files), "skill_bytes": sum(file.size for file in entry.files)}
        if over := next((name for name, amount in amounts.items() if amount > getattr(limits, name)), ""):
            report.failed.append(f"{entry.slug} is over limits.{over} ({getattr(limits, over):,}) and was left out.")
        else:
            fitting.append(entry)
    return fitting


def uninstall(folder: Path) -> SyncReport:
    """Remove all that sync put there. What was edited is set aside."""
    target = SyncedFolder(folder, report := SyncReport(), dry_run=False)
    if (target.folder / STATE_FILE).exists():
        with target.held():
            target.remove(target.state.installed)
            target.save() if report.failed else (target.folder / STATE_FILE).unlink()
        if not (target.workshop / "set-aside").exists():
            shutil.rmtree(target.workshop, ignore_errors=True)
    return report
