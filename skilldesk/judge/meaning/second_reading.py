"""Which candidates get the second reading. It costs too much to give to a long queue."""

from collections.abc import Collection

from sqlalchemy import func
from sqlmodel import Session, col, select

from skilldesk.judge.meaning.reader import reads_by, with_second_reading
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, RevisionFile, Slot
from skilldesk.store.vocabulary import OPEN_STATES, State

# Of what has only just been examined; about a second's work.
_SPARE_BYTES = 300_000


def likely_to_be_seen(session: Session, examined: list[int]) -> list[int]:
    """The register, its updates and the shortlist; and all that has just come, if that is little."""
    live = select(Candidate.id).where(col(Candidate.skill_id).in_(select(Entry.skill_id)))
    ids = [*session.exec(live.where(col(Candidate.state).concat("").in_((*OPEN_STATES, State.ADMITTED))))]
    ids += session.exec(select(Slot.candidate_id))
    size = select(func.sum(RevisionFile.size)).join(Candidate, col(Candidate.digest) == RevisionFile.digest)
    is_little = (
        0 < len(examined) <= 500
        and (session.exec(size.where(col(Candidate.id).in_(examined))).one() or 0) <= _SPARE_BYTES
    )
    return [*ids, *examined] if is_little else ids


def read_again(desk: Desk, ids: Collection[int]) -> None:
    """An update's admitted version is read too, so that what is old is not called new."""
    way = reads_by(desk.settings.router)
    is_due = (col(Candidate.read_by).not_in((way, "meaning")), col(Candidate.rules) != "", ~col(Candidate.pruned))
    for some in content.batches(sorted({number for number in ids if 0 < number < 2**31}), 100):
        skills = select(Candidate.skill_id).where(col(Candidate.id).in_(some))
        with desk.db.read() as session:
            admitted = session.exec(select(Entry.candidate_id).where(col(Entry.skill_id).in_(skills))).all()
            due = session.exec(select(Candidate).where(col(Candidate.id).in_([*some, *admitted]), *is_due)).all()
        read = [
            (seen, with_second_reading(seen.findings, content.files_of(desk.db, seen.digest), desk.settings.router))
            for seen in due
        ]
        if read:
            with desk.db.write() as session:
                for seen, findings in read:
                    # A verdict or the rules may have changed its findings meanwhile.
                    if (candidate := session.get(Candidate, seen.id)) and candidate.findings == seen.findings:
                        candidate.findings = findings
                        candidate.read_by = way
