"""Alarms on entries that nobody has accepted, because a revocation or a newer rule raised them after the admission."""

from collections.abc import Iterable

from sqlmodel import Session, select

from skilldesk.skills.findings import Finding, alarms_among
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Entry
from skilldesk.text.secrets import SECRET_RULE


def unaccepted(session: Session, candidate: Candidate, findings: Iterable[Finding]) -> list[Finding]:
    """Return the alarms among these findings that no decision with a reason has recorded."""
    with_reasons = select(Decision.findings).where(Decision.candidate_id == candidate.id, Decision.reason != "")
    accepted = [finding for recorded in session.exec(with_reasons) for finding in recorded]
    return [alarm for alarm in alarms_among(findings) if alarm not in accepted]


def unaccepted_secrets(db: Database) -> dict[str, str]:
    """Map the name of each entry that serves an unaccepted secret to the file that holds it."""
    files = {}
    with db.read() as session:
        alarmed = select(Entry.name, Candidate).join(Candidate).where(Candidate.alarms > 0)
        for name, candidate in session.exec(alarmed).all():
            for alarm in unaccepted(session, candidate, candidate.findings):
                if alarm.rule == SECRET_RULE:
                    files[name] = alarm.file
    return files
