"""Who decided what and on which evidence, and which laptops held which version when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from sqlalchemy import func, or_
from sqlalchemy import select as select_columns
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from skilldesk.errors import OverLimit, SkilldeskError
from skilldesk.fleet.people import did_you_mean
from skilldesk.protocol.check_in import DIGEST_LENGTH
from skilldesk.queue.details import finding_line
from skilldesk.registry.entries import served_versions
from skilldesk.store.chain import first_break
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Decision, DecisionLink, Source, now
from skilldesk.store.team_tables import HeldVersion, Holder, Holding, LaptopFolder, PersonalToken, Removal, Teammate
from skilldesk.store.vocabulary import Action, KnownBy
from skilldesk.text.display import counted, one_line, storable

_MOST_HOLDINGS = 200_000


@dataclass(frozen=True)
class AuditQuestion:
    """What is left empty limits nothing. Both days are included."""

    entry: str = ""
    person: str = ""
    first_day: date | None = None
    last_day: date | None = None


@dataclass(frozen=True)
class AuditedDecision:
    sequence: int
    at: datetime
    action: str
    entry: str
    person: str
    known_by: str
    # Who gave the first of two approvals.
    proposed_by: str
    undoes: int | None
    # What that decision did. Undoing a proposal declines, withdraws or dismisses it.
    undone_action: str
    reason: str
    # These say what the person was shown: the bytes, where they were from, and the evidence of the time.
    digest: str
    upstream_digest: str
    source: str
    commit: str
    score: int | None
    judged_by: str
    findings: list[str]
    link: str

    @property
    def action_in_words(self) -> str:
        if not self.undoes:
            return self.action
        if self.undone_action == Action.PROPOSE:
            return f"end proposal {self.undoes}"
        return f"undo {self.undoes} ({self.undone_action})"

    @property
    def evidence(self) -> str:
        commit = f" at {self.commit[:12]}" if self.commit else ""
        score = f"a score of {self.score} from {self.judged_by}" if self.score is not None else "no score"
        # Findings were not recorded while names were not checked.
        found = "" if self.known_by == KnownBy.UNVERIFIED else f", and {counted(len(self.findings), 'finding')}"
        edited = f", edited into {self.digest[:12]}" if self.digest not in ("", self.upstream_digest) else ""
        return one_line(f"{self.upstream_digest[:12]} from {self.source}{commit}{edited}, with {score}{found}.", 1000)


@dataclass(frozen=True)
class AuditedHolding:
    entry: str
    digest: str
    # Its newest label, and the id by which `fleet` knows it under any.
    laptop: str
    laptop_id: str
    person: str
    since: datetime
    # None while no check-in has said that it is gone.
    until: datetime | None
    last_sync: datetime


@dataclass(frozen=True)
class AuditedToken:
    person: str
    since: datetime
    issued_by: str
    until: datetime | None
    ended_by: str


@dataclass(frozen=True)
class AuditedRemoval:
    person: str
    since: datetime
    removed_by: str
    until: datetime | None
    let_back_by: str


@dataclass(frozen=True)
class Audit:
    decisions: list[AuditedDecision]
    holdings: list[AuditedHolding]
    # A question about an entry has neither of these.
    tokens: list[AuditedToken]
    removals: list[AuditedRemoval]
    # Empty while the decisions match their chain.
    warning: str


@dataclass(frozen=True)
class _Subject:
    """The skills that a name has meant, with every name and digest under which a laptop may have had them."""

    skills: set[int]
    versions: set[tuple[str, str]]


def audit(desk: Desk, question: AuditQuestion) -> Audit:
    if question.first_day and question.last_day and question.first_day > question.last_day:
        raise SkilldeskError("The period ends before it starts.")
    zone = desk.settings.daily.timezone
    if question.first_day and question.first_day > now().astimezone(zone).date():
        raise SkilldeskError(f"{question.first_day} has not come yet.")
    start = _midnight(question.first_day or date(1970, 1, 2), zone)
    end = _midnight(question.last_day or date(9000, 1, 1), zone) + timedelta(1)
    person = storable(question.person).strip().lower()
    with desk.db.read() as session:
        subject = _subject(session, storable(question.entry).strip().lower()) if question.entry else None
        if person:
            _check_known(session, person)
        return Audit(
            list(_decisions(session, subject, person, start, end)),
            _holdings(session, subject, person, start, end),
            [] if subject else _tokens(session, person, start, end),
            [] if subject else _removals(session, person, start, end),
            _warning(session),
        )


def _warning(session: Session) -> str:
    broken = first_break(session.connection())
    return "" if broken is None else f"Decision {broken} was changed, removed or added by hand. Run `skilldesk doctor`."


def _check_known(session: Session, person: str) -> None:
    """An empty answer for a mistyped name would read as a clean one."""
    columns = (
        Decision.who,
        Holder.label,
        Holder.owner,
        Teammate.address,
        PersonalToken.made_by,
        PersonalToken.ended_by,
        Removal.removed_by,
    )
    known = {name.lower() for column in columns for name in session.exec(select(column).distinct())}
    if person not in known:
        raise SkilldeskError(f"Nothing is recorded of anyone called {person[:200]!r}.{did_you_mean(person, known)}")


def _spellings(session: Session, column: str, lowered: str) -> list[str]:
    """Return the column's values that differ from it only in case. SQLite would compare only ASCII letters so."""
    return [value for value in session.exec(select(col(column)).distinct()) if value.lower() == lowered]


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(min(day, date(9000, 1, 1)), time(), zone)


def _subject(session: Session, name: str) -> _Subject:
    history = [version for version, _ in served_versions(session)]
    skills = {version.skill_id for version in history if name in (version.name.lower(), version.slug)}
    is_named = col(Decision.name).in_(_spellings(session, Decision.name, name))
    skills |= set(session.exec(select(Candidate.skill_id).join(Decision).where(is_named)))
    if not skills:
        raise SkilldeskError(f"Nothing called {name[:200]!r} has been decided on. `skilldesk log` shows what has.")
    own = [version for version in history if version.skill_id in skills]
    return _Subject(skills, {(label, one.digest[:DIGEST_LENGTH]) for one in own for label in (one.name, one.slug)})


def _decisions(
    session: Session, subject: _Subject | None, person: str, start: datetime, end: datetime
) -> Iterator[AuditedDecision]:
    proposal = aliased(Decision)
    undone = aliased(Decision)
    about = (col(Candidate.skill_id), col(Candidate.commit), col(Source.location), col(DecisionLink.sha256))
    query = (
        select_columns(Decision, col(proposal.who), col(undone.action), *about)
        .outerjoin(undone, col(undone.sequence) == Decision.undoes)
        .outerjoin(proposal, col(proposal.sequence) == Decision.seconds)
        .outerjoin(Candidate, col(Candidate.id) == Decision.candidate_id)
        .outerjoin(Source, col(Source.id) == Candidate.source_id)
        .outerjoin(DecisionLink, col(DecisionLink.sequence) == Decision.sequence)
        .where(col(Decision.at) >= start, col(Decision.at) < end)
        .order_by(col(Decision.sequence))
    )
    if person:
        spellings = _spellings(session, Decision.who, person)
        query = query.where(or_(col(Decision.who).in_(spellings), col(proposal.who).in_(spellings)))
    for decision, proposer, undone_action, skill, commit, source, link in session.execute(query):
        touched = {version.skill_id for change in decision.entries.values() for version in change if version}
        if not subject or subject.skills & {skill, *touched}:
            yield AuditedDecision(
                sequence=decision.sequence,
                at=decision.at,
                action=decision.action,
                entry=decision.name,
                person=decision.who,
                known_by=decision.known_by,
                proposed_by=proposer or "",
                undoes=decision.undoes,
                undone_action=undone_action or "",
                reason=decision.reason,
                digest=decision.served_digest,
                upstream_digest=decision.upstream_digest,
                source=source or "",
                commit=commit or "",
                score=decision.score,
                judged_by=decision.judged_by,
                findings=list(map(finding_line, decision.findings)),
                link=link or "",
            )


def _holdings(
    session: Session, subject: _Subject | None, person: str, start: datetime, end: datetime
) -> list[AuditedHolding]:
    columns = (HeldVersion.name, HeldVersion.digest, Holder.label, Holder.owner, Holder.machine)
    query = (
        select_columns(*map(col, columns), col(Holding.since), col(Holding.until))
        .join_from(Holding, Holder, col(Holder.id) == Holding.holder_id)
        .join(HeldVersion, col(HeldVersion.id) == Holding.version_id)
        .where(col(Holding.since) < int(end.timestamp()))
        .where(or_(col(Holding.until).is_(None), col(Holding.until) >= int(start.timestamp())))
    )
    if subject:
        query = query.where(col(HeldVersion.digest).in_({digest for _, digest in subject.versions}))
    if person:
        # A laptop that had no token of its own is known only by its label.
        labels = _spellings(session, Holder.label, person)
        query = query.where(or_(col(Holder.owner) == person, col(Holder.label).in_(labels)))
    rows = session.execute(query.limit(_MOST_HOLDINGS + 1)).all()
    if len(rows) > _MOST_HOLDINGS:
        raise OverLimit(f"That is over {_MOST_HOLDINGS:,} holdings. Name an entry, a person or a shorter period.")
    last_syncs = select(LaptopFolder.machine, func.max(LaptopFolder.seen)).group_by(LaptopFolder.machine)
    seen = dict(session.exec(last_syncs).all())
    holdings = [
        AuditedHolding(name, digest, label, machine, owner, _moment(since), until and _moment(until), seen[machine])
        for name, digest, label, owner, machine, since, until in rows
        if machine in seen and (not subject or (name, digest) in subject.versions)
    ]
    return sorted(holdings, key=lambda row: (row.entry, row.laptop, row.since))


def _tokens(session: Session, person: str, start: datetime, end: datetime) -> list[AuditedToken]:
    ended_at = col(PersonalToken.ended_at)
    query = select(PersonalToken).where(col(PersonalToken.made_at) < end, or_(ended_at.is_(None), ended_at >= start))
    return [
        AuditedToken(token.address, token.made_at, token.made_by, token.ended_at, token.ended_by)
        for token in session.exec(query.order_by(col(PersonalToken.made_at)))
        if person in ("", token.address, token.made_by.lower(), token.ended_by.lower())
    ]


def _removals(session: Session, person: str, start: datetime, end: datetime) -> list[AuditedRemoval]:
    until = col(Removal.until)
    query = select(Removal).where(col(Removal.since) < end, or_(until.is_(None), until >= start))
    return [
        AuditedRemoval(removal.address, removal.since, removal.removed_by, removal.until, removal.let_back_by)
        for removal in session.exec(query.order_by(col(Removal.since)))
        if person in ("", removal.address, removal.removed_by.lower(), removal.let_back_by.lower())
    ]


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
