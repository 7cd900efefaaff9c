"""Alarms on entries that nobody has accepted, because a revocation or a newer rule raised them after the admission."""

from collections.abc import Iterable

from sqlmodel import Session, col, select

from skilldesk.queue.revoked_files import own_findings
from skilldesk.skills.findings import Finding, alarms_among, new_findings
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Entry, Patch
from skilldesk.text.secrets import SECRET_RULE


def unaccepted(session: Session, candidate: Candidate, findings: Iterable[Finding]) -> list[Finding]:
    """Return the alarms among these findings that no decision with a reason has recorded."""
    with_reasons = select(Decision.findings).where(Decision.candidate_id == candidate.id, Decision.reason != "")
    accepted = [finding for recorded in session.exec(with_reasons) for finding in recorded]
    # A patch may have moved one to another line.
    return new_findings(accepted, alarms_among(findings))


def unaccepted_secrets(db: Database) -> dict[str, str]:
    """Map the name of each entry that serves an unaccepted secret to the file that holds it."""
    files = {}
    with db.read() as session:
        is_served = (col(Patch.candidate_id) == Entry.candidate_id) & (col(Patch.digest) == Entry.digest)
        entries = select(Entry.name, Candidate, Patch).join_from(Entry, Candidate).outerjoin(Patch, is_served)
        alarmed = entries.where((col(Candidate.alarms) > 0) | col(Patch.digest).is_not(None))
        for name, candidate, patch in session.exec(alarmed).all():
            for alarm in unaccepted(session, candidate, own_findings(candidate, patch)):
                if alarm.rule == SECRET_RULE:
                    files[name] = alarm.file
    return files
