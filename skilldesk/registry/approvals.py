"""What needs a second approver, and which proposals wait for one. Nothing here decides."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import or_
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from skilldesk.queue.patches.following import patch_of
from skilldesk.queue.revoked_files import findings_now, findings_to_record
from skilldesk.registry.people import Person, is_removed
from skilldesk.registry.undoing import is_as_recorded
from skilldesk.settings.load import ApprovalSettings, Settings
from skilldesk.skills.files import is_script
from skilldesk.skills.findings import Severity, alarms_among
from skilldesk.store import content
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, Decision, Entry, EntryChange, EntryVersion
from skilldesk.store.team_tables import Removal
from skilldesk.store.vocabulary import OPEN_STATES, Action, KnownBy, State
from skilldesk.text.display import first_few

_MOST_CAUSES = 5
_MOST_NAMED = 12
_STRICTNESS = ("never", "risky", "always")
# Whoever does one of these has dealt with the skill, and need not hear of its lapsed proposals.
_SETTLING = (Action.PROPOSE, Action.ADMIT, Action.IMPORT, Action.REJECT, Action.REVOKE)


@dataclass(frozen=True)
class ApprovalProposal:
    """All that one person proposed at one time, which is approved together or not at all."""

    parts: list[Decision]

    @property
    def first(self) -> Decision:
        return self.parts[0]

    @property
    def sequences(self) -> list[int]:
        return [part.sequence for part in self.parts]

    @property
    def names(self) -> str:
        return first_few([part.name for part in self.parts], _MOST_NAMED)

    @property
    def cause(self) -> str:
        causes = dict.fromkeys(part.proposed.cause for part in self.parts if part.proposed.cause)
        return " ".join(list(causes)[:_MOST_CAUSES])

    @property
    def verb(self) -> str:
        """What its first part would do."""
        change = self.first.proposed
        if change.action == Action.UNDO:
            return "bring back"
        if change.action == Action.ROLLBACK:
            return "roll back"
        served = {before.skill_id for before, _ in change.entries.values() if before}
        is_update = any(version.skill_id in served for version in new_versions(change.entries))
        return "update" if is_update and change.action != Action.EDIT else change.action


@dataclass(frozen=True)
class LapsedProposal(ApprovalProposal):
    """The parts of a proposal that nobody answered, and that can no longer be approved."""

    why: str

    @property
    def in_words(self) -> str:
        return f"What {self.first.who} proposed in decision {self.first.sequence} has lapsed: {self.why}."


def recorded_rule(session: Session) -> str:
    rules = select(Decision.name).where(Decision.action == Action.APPROVAL_RULE)
    return session.exec(rules.order_by(col(Decision.sequence).desc()).limit(1)).first() or "never"


def rule_in_force(session: Session, own: ApprovalSettings) -> str:
    return max(own.second, recorded_rule(session), key=_STRICTNESS.index)


def new_versions(entries: Mapping[str, EntryChange]) -> list[EntryVersion]:
    """Return those whose bytes the same skill was not serving before."""
    before = {(old.skill_id, old.digest) for old, _ in entries.values() if old}
    return [new for _, new in entries.values() if new and (new.skill_id, new.digest) not in before]


def why_two_are_needed(session: Session, rule: str, decision: Decision) -> str:
    """Return '' if one person may decide this."""
    versions = new_versions(decision.entries)
    if not versions or rule == "never":
        return ""
    for version in versions:
        if risk := _risk_of(session, version):
            return f"{version.name} has {risk}."
    return "Every change to what is served needs two." if rule == "always" else ""


def _risk_of(session: Session, version: EntryVersion) -> str:
    findings = findings_now(session, session.get_one(Candidate, version.candidate_id), patch_of(session, version))
    if alarms_among(findings):
        return "an alarm"
    # A narrow grant of tools is only a note.
    if grants := [finding.rule for finding in findings if finding.is_grant and finding.severity != Severity.INFO]:
        return f"a hook or a broad grant ({grants[0]})"
    has_script = any(is_script(file) or file.executable for file in content.load_revision(session, version.digest))
    return "a script" if has_script else ""


def waiting_proposals(session: Session, candidate_id: int | None = None) -> list[ApprovalProposal]:
    """Return them oldest first. A later decision on its candidate ends a proposal, unless it declines another."""
    later = aliased(Decision)
    other = aliased(Decision)
    declines_another = select(other.sequence).where(
        other.sequence == later.undoes, other.action == Action.PROPOSE, other.sequence != Decision.sequence
    )
    is_ended = select(later.sequence).where(
        later.candidate_id == Decision.candidate_id,
        later.sequence > Decision.sequence,
        later.action != Action.PROPOSE,
        ~declines_another.correlate_except(other).exists(),
    )
    times = select(Decision.at).where(Decision.action == Action.PROPOSE).correlate(None)
    ended = times.where(is_ended.exists())
    query = select(Decision).where(Decision.action == Action.PROPOSE, col(Decision.at).not_in(ended))
    if candidate_id:
        query = query.where(col(Decision.at).in_(times.where(Decision.candidate_id == candidate_id)))
    proposals = map(ApprovalProposal, _together(session.exec(query.order_by(col(Decision.sequence))).all()))
    return [proposal for proposal in proposals if not any(_obstacles(session, proposal.parts))]


def lapsed_proposals(session: Session, waiting: Iterable[ApprovalProposal]) -> list[LapsedProposal]:
    """Return them oldest first. Each stays until it is undone, or a later decision settles its skill."""
    later = aliased(Decision)
    sibling = aliased(Candidate)
    is_answer = or_(col(later.seconds) == Decision.sequence, col(later.undoes) == Decision.sequence)
    undoing = aliased(Decision)
    is_undone = select(undoing.sequence).where(undoing.undoes == later.sequence).correlate_except(undoing).exists()
    # A rival proposal that was declined left this one waiting.
    is_declined_rival = (col(later.action) == Action.PROPOSE) & (col(sibling.id) == Candidate.id) & is_undone
    settling = (
        select(later.sequence)
        .join(sibling, col(sibling.id) == later.candidate_id)
        .where(sibling.skill_id == Candidate.skill_id, later.sequence > Decision.sequence)
        .where(is_answer | col(later.action).in_(_SETTLING), ~is_declined_rival)
    )
    query = select(Decision).join(Candidate).where(Decision.action == Action.PROPOSE, ~settling.exists())
    times = {proposal.first.at for proposal in waiting}
    unanswered = [part for part in session.exec(query.order_by(col(Decision.sequence))) if part.at not in times]
    otherwise = "another decision was made on it, or on what was proposed with it"
    return [LapsedProposal(parts, next(_obstacles(session, parts), otherwise)) for parts in _together(unanswered)]


def _together(parts: Iterable[Decision]) -> Iterator[list[Decision]]:
    return (list(same_time) for _, same_time in groupby(parts, key=lambda part: part.at))


def _obstacles(session: Session, parts: list[Decision]) -> Iterator[str]:
    if _has_lost_its_maker(session, parts[0]):
        yield "they were removed since"
    for part in parts:
        if not _is_current(session, part):
            yield f"{part.name} has changed since, upstream or in the register"
        elif _has_a_new_alarm(session, part):
            yield f"{part.name} has a new alarm"


def _has_lost_its_maker(session: Session, proposal: Decision) -> bool:
    """Letting them back in does not revive it, since the account may have been in other hands."""
    if proposal.known_by != KnownBy.SIGN_IN:
        return False
    return find_one(session, Removal, Removal.since > proposal.at, address=proposal.who.lower()) is not None


def _has_a_new_alarm(session: Session, proposal: Decision) -> bool:
    candidate = session.get(Candidate, proposal.candidate_id)
    alarms = alarms_among(findings_to_record(session, candidate, proposal.served_digest)) if candidate else []
    return any(alarm not in proposal.findings for alarm in alarms)


def _is_current(session: Session, proposal: Decision) -> bool:
    """Whether the candidates and the entries that it would change are still as it found them."""
    for number, (before, _) in proposal.proposed.candidates.items():
        # One that it would only outdate does not matter.
        if number == proposal.candidate_id or before.state not in OPEN_STATES:
            candidate = session.get(Candidate, number)
            if not candidate or candidate.pruned or not _is_alike(candidate.state, before.state):
                return False
    entries = proposal.proposed.entries
    return all(is_as_recorded(session.get(Entry, name), before) for name, (before, _) in entries.items())


def _is_alike(state: State, other: State) -> bool:
    """A snooze may have ended."""
    return state == other or {state, other} == set(OPEN_STATES)


def may_second(person: Person, proposal: Decision) -> bool:
    return person.signed_in and person.name.lower() != proposal.who.lower()


def too_few_reviewers(session: Session, settings: Settings) -> str:
    """Return '' unless two people are needed, and [signin] names fewer."""
    listed = {item.strip().lower() for item in settings.signin.reviewers}
    has_domain = any("@" not in item.lstrip("@") for item in listed)
    if not listed or has_domain or rule_in_force(session, settings.approval) == "never":
        return ""
    match [address for address in listed if not is_removed(session, address)]:
        case []:
            return "Every reviewer has been removed, so nothing can be approved. Add some to signin.reviewers."
        case [last]:
            return f"{last} is the only reviewer, so nobody can approve their proposals. Add one to signin.reviewers."
    return ""
