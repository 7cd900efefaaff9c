"""Which of a register's entries a sync should leave in its folders."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.state.pins import Pins
from skilldesk.laptop.sync.report import SyncReport
from skilldesk.laptop.sync.synced_folder import SyncedFolder
from skilldesk.protocol.export_format import ExportedEntry, Register
from skilldesk.skills.collections import known_names, within
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits
from skilldesk.skills.prompt_cost import over_budget
from skilldesk.text.display import counted

# Shows the lines, asks the question, and raises unless the answer is yes.
Confirm = Callable[[str, Sequence[str]], None]
Targets = Mapping[Kind, SyncedFolder]


@dataclass(frozen=True)
class Choice:
    """The collections and entries that a person asked for. With neither, it is everything."""

    collections: Sequence[str] = ()
    entries: Sequence[str] = ()


def leave_out_revoked(register: Register, revoked: Collection[str], report: SyncReport) -> None:
    """A register that was restored from a backup may offer what this laptop knows to be revoked."""
    for entry in register.entries:
        if entry.digest in revoked:
            report.notices.append(
                f"{entry.slug} was revoked, which the register has forgotten, so it is left out. Tell your curator, "
                "who can revoke it again, and then undo that if it should come back."
            )
    register.entries = [entry for entry in register.entries if entry.digest not in revoked]
    register.earlier = [entry for entry in register.earlier if entry.digest not in revoked]


def apply_choice(
    register: Register, targets: Targets, typed: Choice | None, confirm: Confirm, report: SyncReport
) -> list[ExportedEntry]:
    """Return the chosen entries, remove the others from the folders, and have the folders remember the choice."""
    before = next(iter(targets.values())).state
    remembered = _following_renames(Choice(before.collections, before.chosen), register)
    choice = _checked(_following_renames(typed, register), register, remembered) if typed else remembered
    gone = set(choice.collections) - set(register.collections)
    gone |= set(choice.entries) - {entry.slug for entry in register.entries}
    report.notices += [f"{name} was chosen, but is no longer in the register." for name in sorted(gone)]
    entries = within(register.entries, choice.collections, choice.entries)
    report.notices += over_budget(entries, "of these skills")
    leaving = {
        target: target.state.installed.keys() - {entry.name_on_disk for entry in entries if entry.kind == kind}
        for kind, target in targets.items()
    }
    revoked = {row.slug for row in register.revoked}
    explained = revoked | register.renamed.keys()
    deselected = sorted(name for names in leaving.values() for name in names if _slug(name) not in explained)
    if deselected and (choice != remembered or register.selection != before.selection):
        lines = [f"Removed, as revoked: {', '.join(report.removed)}."] if report.removed else []
        lines.append(f"The selection has changed, and leaves out what was not revoked: {', '.join(deselected)}.")
        confirm(f"Remove {counted(len(deselected), 'entry', 'entries')}?", lines)
    for target, names in leaving.items():
        target.remove(names)
        target.state.collections = list(choice.collections)
        target.state.chosen = list(choice.entries)
        target.state.selection = register.selection
    return entries


def apply_pins(
    register: Register, targets: Targets, pins: Pins, revoked: Collection[str], report: SyncReport
) -> list[ExportedEntry]:
    """Return the pinned versions that may still be served, and remove the rest from the folders."""
    versions = {(entry.location, entry.digest): entry for entry in register.earlier + register.entries}
    revoked_slugs = {row.slug for row in register.revoked}
    entries = []
    withdrawn = set()
    for place, digest in pins.digests.items():
        name = place.partition("/")[2]
        if entry := versions.get((place, digest)):
            entries.append(entry)
        elif digest in revoked or _slug(name) in revoked_slugs:
            withdrawn.add(name)
            report.notices.append(f"{name} is pinned, but that version was revoked. Run `skilldesk sync --update`.")
        else:
            report.failed.append(f"The export does not hold {name} as pinned. Run `skilldesk sync --update`.")
    for kind, target in targets.items():
        staying = pins.digests_of(kind).keys() - withdrawn
        target.remove(target.state.installed.keys() - staying)
        target.state.selection = register.selection
    return entries


def within_limits(entries: list[ExportedEntry], limits: Limits, report: SyncReport) -> list[ExportedEntry]:
    fitting = []
    for entry in entries:
        if len(entry.files) > limits.skill_files:
            report.failed.append(f"{entry.slug} is over limits.skill_files ({limits.skill_files:,}) and was left out.")
        elif entry.size > limits.skill_bytes:
            report.failed.append(f"{entry.slug} is over limits.skill_bytes ({limits.skill_bytes:,}) and was left out.")
        else:
            fitting.append(entry)
    return fitting


def _slug(name_on_disk: str) -> str:
    return name_on_disk.removesuffix(".md")


def _following_renames(choice: Choice, register: Register) -> Choice:
    collections = {register.former_collections.get(name) or name for name in choice.collections}
    entries = {register.renamed.get(name, name) for name in choice.entries}
    return Choice(sorted(collections), sorted(entries))


def _checked(typed: Choice, register: Register, remembered: Choice) -> Choice:
    """A new name must be in the register. One that is remembered may have left it since."""
    collections = known_names(typed.collections, {*register.collections, *remembered.collections})
    slugs = {slug: slug for slug in remembered.entries}
    slugs |= {entry.name: entry.slug for entry in register.entries}
    slugs |= {entry.slug: entry.slug for entry in register.entries}
    for name in typed.entries:
        if name not in slugs:
            raise SkilldeskError(f"{name!r} is not in this export.")
    return Choice(collections, sorted({slugs[name] for name in typed.entries}))
