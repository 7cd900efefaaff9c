"""Reading one consistent view of the register for an export."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from sqlalchemy import select
from sqlmodel import Session, col

from skilldesk.errors import SkilldeskError
from skilldesk.export.events import EventKind, RegisterEvent, events_of
from skilldesk.export.renames import former_collections, renamed_slugs
from skilldesk.export.versions import RegisterChange, past_versions, register_changes
from skilldesk.protocol.export_format import LINK_LENGTH, ExportedEntry, ExportedFile, Register, Revoked
from skilldesk.queue.patches.following import changed_by_team
from skilldesk.registry.collections import collection_names
from skilldesk.registry.dependencies import needed_names
from skilldesk.registry.entries import get_entry
from skilldesk.settings.load import ExportSettings
from skilldesk.skills.collections import known_names, with_needs, within
from skilldesk.skills.entry import Kind
from skilldesk.skills.findings import Finding
from skilldesk.skills.routed_entry import ROUTED_FIELDS
from skilldesk.store.content import batches
from skilldesk.store.tables import (
    Candidate,
    DecisionLink,
    Entry,
    EntryFields,
    EntryVersion,
    Patch,
    RevisionFile,
    Source,
)
from skilldesk.store.vocabulary import SourceKind
from skilldesk.text.secrets import SECRET_RULE

# How long a replaced version stays in the export, for the repositories that pin it.
_EARLIER_KEPT = timedelta(days=180)


@dataclass(frozen=True)
class Selection:
    """What an export is limited to."""

    kinds: list[str] = field(default_factory=list)
    intents: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    collections: list[str] = field(default_factory=list)

    def admits(self, entry: EntryFields, named: Collection[int]) -> bool:
        """Whether it passes every limit but the collections. `named` are the skills that the names mean."""
        return (
            (not self.kinds or entry.kind in self.kinds)
            and (not self.intents or any(intent in self.intents for intent in entry.intents))
            and (not self.names or entry.skill_id in named)
        )

    def __str__(self) -> str:
        """Spell it as the options of `skilldesk export`."""
        words = []
        for name, values in vars(self).items():
            for value in sorted(values):
                words += [f"--{name.removesuffix('s')}", value]
        return shlex.join(words)


@dataclass(frozen=True)
class Contents:
    register: Register
    # Newest first.
    events: list[RegisterEvent]
    licence_hashes: dict[str, str]


def checked(session: Session, selection: Selection) -> Selection:
    """Check one that a person has just typed. Once an export is made, what it names may leave the register."""
    if unknown := set(selection.kinds) - set(Kind):
        raise SkilldeskError(f"{unknown.pop()!r} is not a kind. Use {', '.join(Kind)}.")
    versions = _versions(register_changes(session)) if selection.names else []
    for name in set(selection.names) - {name for version in versions for name in (version.name, version.slug)}:
        get_entry(session, name)
    return replace(selection, collections=known_names(selection.collections, collection_names(session)))


def read_contents(session: Session, settings: ExportSettings, selection: Selection) -> Contents:
    changes = register_changes(session)
    versions = _versions(changes)
    served = session.scalars(select(Entry)).all()
    needs = needed_names(session)
    collections = selection.collections or collection_names(session)
    # By skill, so that an export follows a rename.
    named = {version.skill_id for version in versions if {version.name, version.slug} & set(selection.names)}
    selected = {entry.name for entry in served if selection.admits(entry, named)}
    if selection.names:
        selected = with_needs(selected, needs)
    chosen = [entry for entry in served if entry.name in selected]
    # The changelog then tells of what the named ones require too.
    named |= {entry.skill_id for entry in chosen}
    rows, licence_hashes = _exported(session, chosen, changes, needs)
    entries = within(rows, selection.collections)
    slugs = {entry.slug for entry in entries}
    skills = {entry.skill_id for entry in chosen if entry.slug in slugs}

    def may_name(version: EntryFields) -> bool:
        is_member = version.skill_id in skills or not set(collections).isdisjoint(version.collections)
        return selection.admits(version, named) and (is_member or not selection.collections)

    def without_other_collections(entry: ExportedEntry) -> ExportedEntry:
        if not selection.collections:
            return entry
        return replace(entry, collections=[name for name in entry.collections if name in collections])

    events = []
    for event in (event for change in changes.values() for event in events_of(change, changes)):
        own = event.within(collections) if selection.collections else event
        is_ours = may_name(own.entry) or (own.left and selection.admits(own.entry, named))
        if is_ours and (own.detail or own.kind != EventKind.REGROUPED):
            events.append(own)
    past = past_versions(changes.values())
    sequence = max(changes, default=0)
    # Counted back from the newest decision and not from today, so that the same register gives the same bytes.
    recent = [old.version for old in past.earlier if changes[sequence].at - old.replaced_at < _EARLIER_KEPT]
    pinnable = _without_secrets(session, [version for version in recent if version.skill_id in skills])
    earlier, _ = _exported(session, pinnable, changes, needs)
    history = list(dict.fromkeys(change.stamp for change in changes.values()))
    current = {entry.skill_id: entry.slug for entry in chosen if entry.slug in slugs}
    links = {link.sequence: link.sha256 for link in session.scalars(select(DecisionLink))}
    former = former_collections(changes.values())
    register = Register(
        id=history[0] if history else "",
        name=settings.name,
        sequence=sequence,
        decided_at=changes[sequence].at.timestamp() if changes else 0,
        history=history,
        anchor=links.get(sequence, ""),
        links=[links.get(number, "")[:LINK_LENGTH] for number in changes],
        selection=str(selection),
        revoked=_still_revoked(events, {entry.name for entry in served}),
        withdrawn=_naming_only({version.slug for version in versions if may_name(version)}, past.withdrawn),
        stamps=past.stamps,
        collections=collections,
        renamed=renamed_slugs(versions, current, {entry.slug for entry in served}),
        former_collections={} if selection.collections else former,
        entries=list(map(without_other_collections, entries)),
        earlier=[without_other_collections(replace(entry, licence_file="")) for entry in earlier],
    )
    return Contents(register, events[::-1], licence_hashes)


def _versions(changes: Mapping[int, RegisterChange]) -> list[EntryVersion]:
    return [after for change in changes.values() for after in change.afters.values()]


def _still_revoked(events: Sequence[RegisterEvent], served: Collection[str]) -> list[Revoked]:
    latest = {event.entry.name: event for event in events if event.is_withdrawal}
    return [
        Revoked(name=name, slug=event.entry.slug, revoked_at=_time(event.at), reason=event.reason)
        for name, event in sorted(latest.items())
        if name not in served
    ]


def _naming_only(slugs: Collection[str], withdrawn: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """List the other digests under no slug, since a laptop may have had them from elsewhere."""
    listed: dict[str, list[str]] = defaultdict(list)
    for slug, digests in withdrawn.items():
        listed[slug if slug in slugs else ""] += digests
    return dict(listed)


def _without_secrets(session: Session, versions: Sequence[EntryVersion]) -> list[EntryVersion]:
    """Whoever replaces a version to take a secret out of it expects the secret to be gone."""
    leaking: set[int] = set()
    for numbers in batches([version.candidate_id for version in versions]):
        rows = select(col(Candidate.id), col(Candidate.findings)).where(col(Candidate.id).in_(numbers))
        leaking.update(number for number, findings in session.connection().execute(rows) if _has_secret(findings))
    examined = session.scalars(select(Patch).where(col(Patch.rules) != ""))
    patched = {(patch.candidate_id, patch.digest): _has_secret(patch.findings) for patch in examined}
    return [one for one in versions if not patched.get((one.candidate_id, one.digest), one.candidate_id in leaking)]


def _has_secret(findings: Sequence[Finding]) -> bool:
    return any(finding.rule == SECRET_RULE for finding in findings)


def _exported(
    session: Session,
    versions: Sequence[EntryFields],
    changes: Mapping[int, RegisterChange],
    needs: Mapping[str, list[str]],
) -> tuple[list[ExportedEntry], dict[str, str]]:
    """Return them as register.json lists them, in order of slug; and the hash of each one's licence."""
    facts = (Candidate.id, Candidate.digest, Candidate.path, Candidate.commit, Candidate.licence, Candidate.needs)
    origins = select(*map(col, facts), col(Candidate.licence_sha256), col(Source.location), col(Source.kind))
    origins = origins.join(Source)
    connection = session.connection()
    entries = []
    licence_hashes = {}
    changed = changed_by_team(session, versions)
    for batch in batches(sorted(versions, key=lambda version: version.slug)):
        numbers = [version.candidate_id for version in batch]
        digests = [version.digest for version in batch]
        candidates = {row.id: row for row in connection.execute(origins.where(col(Candidate.id).in_(numbers)))}
        files = defaultdict(list)
        for row in connection.execute(select(RevisionFile).where(col(RevisionFile.digest).in_(digests))):
            mode: Literal["644", "755"] = "755" if row.executable else "644"
            files[row.digest].append(ExportedFile(path=row.path, sha256=row.sha256, size=row.size, mode=mode))
        for version in batch:
            candidate = candidates[version.candidate_id]
            admission = changes[version.admitted_by]
            licence_hashes[version.slug] = candidate.licence_sha256
            entry = ExportedEntry(
                **{name: getattr(version, name) for name in ROUTED_FIELDS - {"needs"}},
                needs=needs.get(version.name, []),
                not_installed=[need.label for need in candidate.needs if not need.is_supplied],
                upstream_digest=candidate.digest,
                source=_shown_source(candidate.kind, candidate.location),
                path="" if Path(candidate.path).is_absolute() else candidate.path,
                commit=candidate.commit,
                licence=candidate.licence,
                licence_file=f"licences/{version.slug}.txt" if candidate.licence_sha256 else "",
                changed_by_team=version.digest in changed,
                admitted_at=_time(admission.at),
                reason=admission.shared_reason,
                decision=admission.sequence,
                files=sorted(files[version.digest], key=lambda file: file.path),
            )
            entries.append(entry)
    return entries, licence_hashes


def _shown_source(kind: SourceKind, location: str) -> str:
    """Show only a place that others can reach, since a path on this disk is the curator's own business."""
    is_remote = kind == SourceKind.GITHUB or (kind == SourceKind.GIT and not location.lower().startswith("file:"))
    return location if is_remote else ""


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
