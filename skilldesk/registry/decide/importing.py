"""Importing a person's own roster, as their decision."""

from collections.abc import Sequence
from pathlib import Path

from sqlmodel import Session, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.intake import take_in
from skilldesk.queue.revisions import refusal_of, refusal_to_admit
from skilldesk.queue.revoked_files import findings_now
from skilldesk.registry.decide.journal import Journal, deciding
from skilldesk.registry.decide.review import install
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, check_policy, plan
from skilldesk.skills.findings import Finding, Skipped, alarms_among
from skilldesk.skills.roster import Roster, RosterItem
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, Decision, Entry, Source
from skilldesk.store.vocabulary import Action, SourceKind, SourceResult, Standing


def import_roster(
    desk: Desk,
    person: Person,
    roster: Roster,
    findings: Sequence[list[Finding]],
    reason: str = "",
    *,
    replace: bool = False,
    shares_reason: bool = False,
) -> tuple[list[Decision], list[Skipped]]:
    """Import all of the roster or none, except for bytes that were rejected or revoked, which are skipped.

    `findings` has each item's, in order. What is already there as given is left alone.
    """
    skipped = []
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        session = journal.session
        source = _source_of(session, roster.origin)
        served = set(session.exec(select(Entry.digest)))
        served_by_others = set() if replace else _files_served_by_others(session, source)
        allowed = []
        for item, found in zip(roster.items, findings, strict=True):
            snapshot = item.snapshot
            refusal = None if snapshot.digest in served else refusal_of(session, snapshot.digest)
            if refusal:
                skipped.append(Skipped(roster.origin, item.place, f"{snapshot.name} {refusal}"))
            elif (Path(roster.origin, snapshot.path), snapshot.digest) not in served_by_others:
                allowed.append((item, found))
        # All are stored before any is planned, since one may link to another.
        candidates = []
        for snapshots in content.batches([item.snapshot for item, _ in allowed]):
            candidates += take_in(session, source.id, snapshots)[0]
        together = {candidate.id for candidate in candidates}
        for candidate, (item, found) in zip(candidates, allowed, strict=True):
            candidate.kind = item.snapshot.kind
            candidate.findings = candidate.findings or found
            candidate.alarms = len(alarms_among(candidate.findings))
            planned = plan(session, candidate, _edits_of(desk, item), given_name=item.snapshot.name, together=together)
            if planned.is_unchanged:
                continue
            if refusal := refusal_to_admit(session, candidate, planned.entry.digest):
                skipped.append(Skipped(roster.origin, item.place, f"{item.snapshot.name} {refusal}"))
                continue
            _check_importable(journal, item.place, candidate, None if replace else planned.clash)
            install(journal, planned, candidate, Action.IMPORT)
    return journal.decisions, skipped


def _source_of(session: Session, origin: str) -> Source:
    """A folder that has been crawled is the same source, so that its skills are not listed twice."""
    key = f"import:{origin}"
    source = find_one(session, Source, key=key) or find_one(session, Source, key=f"folder:{origin}")
    if not source:
        source = Source(
            key=key, kind=SourceKind.IMPORT, location=origin, standing=Standing.REMOVED, result=SourceResult.OK
        )
        session.add(source)
        session.flush()
    return source


def _files_served_by_others(session: Session, source: Source) -> set[tuple[Path, str]]:
    """List the other sources' entries by main file and digest. A folder may have come in with its parent."""
    entries = select(Source.location, Candidate.path, Candidate.digest).join_from(Entry, Candidate).join(Source)
    rows = session.exec(entries.where(Source.id != source.id))
    return {(Path(location, path), digest) for location, path, digest in rows}


def _edits_of(desk: Desk, item: RosterItem) -> Edits:
    edits = Edits(
        repair=item.composed or None, intents=item.intents, cost_class=item.cost_class, examples=item.examples
    )
    try:
        check_policy(desk.settings, edits)
    except SkilldeskError as error:
        raise SkilldeskError(f"{item.place}: {error} Nothing was imported.") from None
    return edits


def _check_importable(journal: Journal, place: str, candidate: Candidate, clash: Entry | None) -> None:
    if clash:
        source = journal.session.get_one(Source, journal.candidate_of(clash).source_id)
        raise Conflict(
            f"{place}: the name {clash.name} is already in the register, from {source.location}. "
            "Rename it, or use --replace. Nothing was imported."
        )
    alarms = alarms_among(findings_now(journal.session, candidate))
    if alarms and not journal.reason:
        raise SkilldeskError(
            f"{place} has an alarm ({alarms[0].rule}). Importing it needs a reason (--reason). Nothing was imported."
        )
