"""Importing a person's own roster, as their decision."""

from collections.abc import Sequence

from sqlmodel import select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.intake import take_in
from skilldesk.queue.revisions import refusal_of, refusal_to_admit
from skilldesk.queue.revoked_files import findings_now
from skilldesk.registry.decide.journal import deciding
from skilldesk.registry.decide.review import install
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits, check_policy, plan
from skilldesk.skills.findings import Finding, Skipped, alarms_among
from skilldesk.skills.roster import Roster
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision, Entry, Source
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
    """All of it or none, but for bytes that were rejected or revoked, which are skipped.

    `findings` has each item's, in order. What is already there as given is left alone.
    """
    skipped, allowed = [], []
    with deciding(desk, person, reason, shares_reason=shares_reason) as journal:
        session, key = journal.session, f"import:{roster.origin}"
        # A folder that has been crawled is the same source, so that its skills are not listed twice.
        crawled = select(Source).where(Source.key == f"folder:{roster.origin}")
        source = session.exec(select(Source).where(Source.key == key)).first() or session.exec(crawled).first()
        if not source:
            source = Source(
                key=key,
                kind=SourceKind.IMPORT,
                location=roster.origin,
                standing=Standing.REMOVED,
                result=SourceResult.OK,
            )
            session.add(source)
            session.flush()
        served = set(session.exec(select(Entry.digest)))
        for item, found in zip(roster.items, findings, strict=True):
            if item.snapshot.digest not in served and (refusal := refusal_of(session, item.snapshot.digest)):
                skipped.append(Skipped(roster.origin, item.place, f"{item.snapshot.name} {refusal}"))
            else:
                allowed.append((item, found))
        # All are stored before any is planned, since one may link to another.
        candidates = [
            candidate
            for batch in content.batches(allowed)
            for candidate in take_in(session, source.id, [item.snapshot for item, _ in batch])[0]
        ]
        together = {candidate.id for candidate in candidates}
        for candidate, (item, found) in zip(candidates, allowed, strict=True):
            candidate.kind, candidate.findings = item.snapshot.kind, candidate.findings or found
            candidate.alarms = len(alarms_among(candidate.findings))
            edits = Edits(
                repair=item.composed or None, intents=item.intents, cost_class=item.cost_class, examples=item.examples
            )
            try:
                check_policy(desk.settings, edits)
            except SkilldeskError as error:
                raise SkilldeskError(f"{item.place}: {error} Nothing was imported.") from None
            planned = plan(session, candidate, edits, given_name=item.snapshot.name, together=together)
            if planned.is_unchanged:
                continue
            if refusal := refusal_to_admit(session, candidate, planned.entry.digest):
                skipped.append(Skipped(roster.origin, item.place, f"{item.snapshot.name} {refusal}"))
                continue
            if planned.clash and not replace:
                raise Conflict(
                    f"{item.place}: the name {planned.entry.name} is already in the register, from elsewhere. "
                    "Rename it, or use --replace. Nothing was imported."
                )
            if not journal.reason and (alarms := alarms_among(findings_now(session, candidate))):
                raise SkilldeskError(
                    f"{item.place} has an alarm ({alarms[0].rule}). Importing it needs a reason (--reason). "
                    "Nothing was imported."
                )
            install(journal, planned, candidate, Action.IMPORT)
    return journal.decisions, skipped
