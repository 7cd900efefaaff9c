"""Reading one consistent view of the register for an export."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.registry.entries import get_entry, register_version, stamp_of
from skilldesk.skills.entry import ROUTED_FIELDS, Kind
from skilldesk.skills.export_format import ExportedEntry, ExportedFile, Register, Revoked
from skilldesk.store.tables import Candidate, Decision, Entry, EntryFields, RevisionFile, Source


@dataclass(frozen=True)
class Selection:
    kinds: Collection[str] = ()
    intents: Collection[str] = ()
    names: Collection[str] = ()

    def holds(self, entry: EntryFields) -> bool:
        return (
            (not self.kinds or entry.kind in self.kinds)
            and (not self.intents or any(intent in self.intents for intent in entry.intents))
            and (not self.names or entry.name in self.names or entry.slug in self.names)
        )


@dataclass(frozen=True)
class RegisterEvent:
    sequence: int
    at: datetime
    what: str
    name: str
    slug: str
    description: str
    reason: str


@dataclass(frozen=True)
class Contents:
    register: Register
    # Newest first.
    events: list[RegisterEvent]
    licence_hashes: dict[str, str]


def read_contents(session: Session, name: str, selection: Selection) -> Contents:
    if unknown := set(selection.kinds) - set(Kind):
        raise SkilldeskError(f"{unknown.pop()!r} is not a kind. Use {', '.join(Kind)}.")
    ever = session.exec(select(Decision).where(col(Decision.changes_register)).order_by(col(Decision.sequence))).all()
    events = [event for decision in ever for event in _events(decision, selection)]
    for wanted in set(selection.names) - {name for event in events for name in (event.name, event.slug)}:
        get_entry(session, wanted)
    decisions = {decision.sequence: decision for decision in ever}
    rows = select(Entry, Candidate, Source).join(Candidate, col(Candidate.id) == Entry.candidate_id)
    entries, licence_hashes = [], {}
    for entry, candidate, source in session.exec(rows.join(Source, col(Source.id) == Candidate.source_id)).all():
        if selection.holds(entry):
            entries.append(_exported(session, entry, candidate, source, decisions[entry.admitted_by]))
            licence_hashes[entry.slug] = candidate.licence_sha256
    present = set(session.exec(select(Entry.name)))
    revoked = {
        event.name: Revoked(name=event.name, slug=event.slug, revoked_at=_time(event.at), reason=event.reason)
        for event in events
        if event.what == "revoked" and event.name not in present
    }
    register = Register(
        id=stamp_of(ever[0]) if ever else "",
        name=name,
        sequence=register_version(session)[0],
        entries=sorted(entries, key=lambda entry: entry.slug),
        revoked=[revoked[name] for name in sorted(revoked)],
    )
    return Contents(register, events[::-1], licence_hashes)


def _events(decision: Decision, selection: Selection) -> list[RegisterEvent]:
    staying = {after.skill_id for _, after in decision.entries.values() if after}
    earlier = {before.skill_id for before, _ in decision.entries.values() if before}
    events = []
    for before, after in decision.entries.values():
        if before and after and before.matches(after):
            continue
        if after:
            events.append(("updated" if after.skill_id in earlier or before else "admitted", after))
        elif before and before.skill_id not in staying:
            events.append(("revoked", before))
    return [
        RegisterEvent(
            decision.sequence, decision.at.astimezone(UTC), what, row.name, row.slug, row.description, decision.reason
        )
        for what, row in events
        if selection.holds(row)
    ]


def _exported(
    session: Session, entry: Entry, candidate: Candidate, source: Source, decision: Decision
) -> ExportedEntry:
    files = sorted(session.exec(select(RevisionFile).where(RevisionFile.digest == entry.digest)), key=lambda f: f.path)
    return ExportedEntry(
        **entry.model_dump(include=ROUTED_FIELDS),
        upstream_digest=candidate.digest,
        source=source.location,
        path=candidate.path,
        commit=candidate.commit,
        licence=candidate.licence,
        licence_file=f"licences/{entry.slug}.txt" if candidate.licence_sha256 else "",
        admitted_at=_time(decision.at),
        reason=decision.reason,
        decision=decision.sequence,
        files=[
            ExportedFile(path=f.path, sha256=f.sha256, size=f.size, mode="755" if f.executable else "644")
            for f in files
        ],
    )


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
