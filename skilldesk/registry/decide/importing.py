"""Importing a person's own roster, as their decision."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlmodel import Session, col, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.intake import take_in
from skilldesk.queue.revisions import refusal_of, refusal_to_admit
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.decide.review import install, served_alarms
from skilldesk.registry.patches import notes_on
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, Plan, check_policy, plan
from skilldesk.skills.findings import Finding, Skipped, alarms_among
from skilldesk.skills.roster import Roster, RosterItem
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, Decision, Entry, Source
from skilldesk.store.vocabulary import Action, SourceKind, SourceResult, Standing


@dataclass
class Imported:
    decisions: list[Decision] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # What became of the team's changes to the files.
    notes: list[str] = field(default_factory=list)


def import_roster(
    desk: Desk,
    person: Person,
    roster: Roster,
    findings: Sequence[list[Finding]],
    reason: str = "",
    *,
    replace: bool = False,
    collections: Sequence[str] = (),
    shares_reason: bool = False,
) -> Imported:
    """Import all of the roster or none, except for what is refused or clashes with a patch, which is skipped.

    `findings` has each item's, in order. What is already there as given is left alone.
    """
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        session = journal.session
        imported = Imported(journal.decisions)

        def skip(item: RosterItem, why: str) -> None:
            imported.skipped.append(Skipped(roster.origin, item.place, f"{item.snapshot.name} {why}"))

        source = _source_of(session, roster)
        served = set(session.exec(select(Entry.digest)))
        served_by_others = set() if replace else _files_served_by_others(session, source)
        allowed = []
        for item, found in zip(roster.items, findings, strict=True):
            snapshot = item.snapshot
            refusal = None if snapshot.digest in served else refusal_of(session, snapshot.digest)
            if refusal:
                skip(item, str(refusal))
            elif (Path(roster.origin, snapshot.path), snapshot.digest) not in served_by_others:
                allowed.append((item, found))
            elif collections:
                skip(item, "came in with another folder; `skilldesk collection add` puts it in a collection")
        # All are stored before any is planned, since one may link to another.
        candidates = []
        for snapshots in content.batches([item.snapshot for item, _ in allowed]):
            candidates += take_in(session, source.id, snapshots)[0]
        together = {candidate.id for candidate in candidates}
        for candidate, (item, found) in zip(candidates, allowed, strict=True):
            candidate.kind = item.snapshot.kind
            candidate.commit = candidate.commit or item.snapshot.commit
            candidate.findings = candidate.findings or found
            candidate.alarms = len(alarms_among(candidate.findings))
            edits = _edits_of(desk, item, collections)
            planned = plan(session, candidate, edits, given_name=item.snapshot.name, together=together)
            if planned.is_unchanged:
                continue
            if refusal := refusal_to_admit(session, candidate, planned.entry.digest):
                skip(item, str(refusal))
            elif planned.clashes:
                skip(item, f"clashes with an edit, and waits as an update; see `skilldesk show {candidate.id}`")
            else:
                _check_importable(journal, item.place, candidate, planned, replace)
                imported.notes += notes_on(session, planned)
                install(journal, planned, candidate, Action.IMPORT)
    return imported


def _source_of(session: Session, roster: Roster) -> Source:
    """A folder that has been crawled is the same source, and so is the same folder of another clone."""
    key = f"import:{roster.identity or roster.origin}"
    is_here = col(Source.kind).in_((SourceKind.IMPORT, SourceKind.FOLDER))
    known = find_one(session, Source, key=key)
    source = find_one(session, Source, is_here, location=roster.origin) or known
    if not source:
        source = Source(key=key, kind=SourceKind.IMPORT, location="", standing=Standing.REMOVED, result=SourceResult.OK)
        session.add(source)
    if source.kind == SourceKind.IMPORT and not known:
        source.key = key
    source.location = roster.origin
    session.flush()
    return source


def _files_served_by_others(session: Session, source: Source) -> set[tuple[Path, str]]:
    """List the other sources' entries by main file and digest. A folder may have come in with its parent."""
    entries = select(Source.location, Candidate.path, Candidate.digest).join_from(Entry, Candidate).join(Source)
    rows = session.exec(entries.where(Source.id != source.id))
    return {(Path(location, path), digest) for location, path, digest in rows}


def _edits_of(desk: Desk, item: RosterItem, collections: Sequence[str]) -> Edits:
    edits = Edits(
        repair=item.composed or None,
        intents=item.intents,
        cost_class=item.cost_class,
        examples=item.examples,
        collections=collections,
    )
    try:
        check_policy(desk.settings, edits)
    except SkilldeskError as error:
        raise SkilldeskError(f"{item.place}: {error} Nothing was imported.") from None
    return edits


def _check_importable(journal: Journal, place: str, candidate: Candidate, planned: Plan, replace: bool) -> None:
    namesake = planned.namesake
    if namesake and not replace:
        source = journal.session.get_one(Source, journal.candidate_of(namesake).source_id)
        raise Conflict(
            f"{place}: the name {namesake.name} is already in the register, from {source.location}. "
            "Rename it, or use --replace. Nothing was imported."
        )
    alarms = served_alarms(journal, planned, candidate)
    if alarms and not journal.reason:
        raise SkilldeskError(
            f"{place} has an alarm ({alarms[0].rule}). Importing it needs a reason (--reason). Nothing was imported."
        )
