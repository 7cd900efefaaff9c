"""Which of a register's entries a sync should leave in its folders."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.state.pins import Pins
from skilldesk.laptop.sync.synced_folder import SyncedFolder, SyncReport, name_on_disk
from skilldesk.protocol.export_format import ExportedEntry, Register
from skilldesk.skills.collections import known_names, within
from skilldesk.skills.entry import Kind
from skilldesk.skills.prompt_cost import over_budget
from skilldesk.text.display import counted

# Shows the lines, asks the question, and raises unless the answer is yes.
Confirm = Callable[[str, Sequence[str]], None]
Targets = Mapping[Kind, SyncedFolder]


@dataclass(frozen=True)
class Choice:
    """With neither, everything."""

    collections: Sequence[str] = ()
    entries: Sequence[str] = ()


def without_revoked(register: Register, revoked: Collection[str], report: SyncReport) -> Register:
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


def as_chosen(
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


def as_in_pins(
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


def _checked(typed: Choice, register: Register, remembered: Choice) -> Choice:
    """A new name must be in the register. One that is remembered may have left it since."""
    collections = known_names(typed.collections, {*register.collections, *remembered.collections})
    slugs = {slug: slug for slug in remembered.entries} | {entry.name: entry.slug for entry in register.entries}
    slugs |= {entry.slug: entry.slug for entry in register.entries}
    if unknown := [name for name in typed.entries if name not in slugs]:
        raise SkilldeskError(f"{unknown[0]!r} is not in this export.")
    return Choice(collections, sorted({slugs[name] for name in typed.entries}))
