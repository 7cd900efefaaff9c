"""Everything that is known about one candidate."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.copies.originals import originality, source_facts
from skilldesk.queue.expired import expiry_message
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.listing import row_of
from skilldesk.queue.need_states import NeedState, states_of
from skilldesk.queue.plugins import plugin_mates, plugin_name
from skilldesk.queue.revoked_files import findings_now
from skilldesk.queue.rows import CandidateRow, DecisionRow
from skilldesk.queue.scores import LOCAL, is_model
from skilldesk.queue.trial_results import TrialResult, trials_of
from skilldesk.skills.facts import SkillFact
from skilldesk.skills.findings import Finding, Severity, alarms_among, new_findings
from skilldesk.store.database import Database
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.tables import ROW_NUMBERS, Candidate, Decision, Entry, Patch, Skill, Source, Verdict
from skilldesk.store.vocabulary import OPEN_STATES, Action, State
from skilldesk.text.display import one_line

_MOST_COPIES = 50
# Of a verdict.
_UNLISTED_COLUMNS = {"id", "digest", "failure", "is_set_aside"}
# How many copies and earlier versions have their last decision noted.
_MOST_NOTED = 3
_VERBS = {Action.ADMIT: "admitted", Action.IMPORT: "admitted", Action.REJECT: "rejected", Action.REVOKE: "revoked"}


@dataclass(frozen=True)
class CandidateDetails:
    candidate: Candidate
    source: Source
    # Whether its source no longer has the skill.
    gone: bool
    verdict: Verdict | None
    # The model's, or else those of the local reading.
    facts: list[SkillFact]
    # Why the model gave no verdict.
    unjudged: str
    # For an update: the register's entry, and the candidate that it was admitted from.
    entry: Entry | None
    admitted: Candidate | None
    # The whole group, likely original first, each with its source.
    copies: list[tuple[Candidate, str]]
    decisions: list[Decision]
    # The id of the same skill's open candidate, when that is another one.
    newer: int | None
    needs: list[NeedState]
    plugin_mates: list[Candidate]
    today: FreshnessFacts
    # Newest first.
    trials: list[TrialResult]
    # The candidate's, and those that follow from revocations.
    findings: list[Finding]

    @property
    def new_findings(self) -> list[Finding]:
        """Only an update has any: they are those that the admitted version lacks."""
        return new_findings(self.admitted.findings, self.findings) if self.admitted else []

    @property
    def is_update(self) -> bool:
        return self.admitted is not None and self.candidate.state in OPEN_STATES

    @property
    def risks(self) -> list[Finding]:
        """The alarms and warnings that stand out. For an update, those are the ones that it adds."""
        return [finding for finding in (self.new_findings if self.is_update else self.findings) if finding.is_risk]

    @property
    def to_acknowledge(self) -> list[Finding]:
        """What admitting it shows: every alarm and grant, and the warnings that stand out."""
        risks = self.risks
        return [one for one in self.findings if one.severity == Severity.ALARM or one.is_grant or one in risks]

    @property
    def model_verdict(self) -> Verdict | None:
        return self.verdict if self.verdict and is_model(self.verdict.model) else None

    @property
    def notices(self) -> list[str]:
        """What a reviewer should know before anything else."""
        notices = list(self._related_decisions())
        if self.copies:
            original, source = self.copies[0]
            if original.licence != self.candidate.licence:
                notices.append(f"Its likely original, in {source}, has another licence: {original.licence or 'none'}.")
        if self.gone or self.source.is_gone:
            notices.append("It is no longer at its source.")
        notices += [fact.reason for fact in self.today.staleness(self.candidate)]
        if self.source.is_blocked:
            notices.append("Its source is blocked.")
        if self.unjudged:
            notices.append(f"The model gave no verdict: {self.unjudged}")
        return notices

    def _related_decisions(self) -> Iterator[str]:
        """Say what was last decided about its copies, and which of its earlier versions were refused."""
        copies = {copy.id: (copy, source) for copy, source in self.copies}
        latest = {decision.candidate_id: decision for decision in self.decisions}
        for number, decision in list(latest.items())[-_MOST_NOTED:]:
            verb = _VERBS.get(decision.action)
            if not verb or number == self.candidate.id:
                continue
            reason = f": {decision.reason}" if decision.reason else "."
            if number in copies:
                copy, source = copies[number]
                kind = "An exact" if copy.digest == self.candidate.digest else "A near"
                yield f"{kind} copy, {copy.name} from {source}, was {verb}{reason}"
            elif decision.action in (Action.REJECT, Action.REVOKE):
                yield f"An earlier version was {verb}{reason}"

    @property
    def row(self) -> CandidateRow:
        row = row_of(self.candidate, self.source.location, self.today)
        return row.model_copy(update={"findings": self.findings, "alarms": len(alarms_among(self.findings))})

    def as_json(self) -> dict[str, object]:
        """The values may be records, which the printer of JSON converts."""
        return {
            **dict(self.row),
            "verdict": self.verdict.model_dump(exclude=_UNLISTED_COLUMNS) if self.verdict else None,
            "facts": self.facts,
            "unjudged": self.unjudged,
            "notices": self.notices,
            "needs": [state.as_json() for state in self.needs],
            "trials": self.trials,
            "plugin": plugin_name(self.candidate, self.source),
            "plugin_waiting": [mate.id for mate in self.plugin_mates],
            "updates": self.entry.name if self.entry else None,
            "new_findings": self.new_findings,
            "copies": [
                {"id": copy.id, "source": source, "path": copy.path, "state": copy.state, "digest": copy.digest}
                for copy, source in self.copies
            ],
            "decisions": list(map(DecisionRow.model_validate, self.decisions)),
        }


def finding_line(finding: Finding) -> str:
    place = f"{finding.file}:{finding.line}"
    evidence = f"“{finding.evidence}”" if finding.evidence else ""
    return one_line(f"{finding.label}: {finding.rule} at {place}. {finding.why} {evidence}", 900)


def get_candidate(session: Session, number: int) -> Candidate:
    if number in ROW_NUMBERS:
        if candidate := session.get(Candidate, number):
            return candidate
        if message := expiry_message(session, number):
            raise SkilldeskError(message)
    raise SkilldeskError(f"There is no candidate {number}. `skilldesk queue --all` lists them.")


def details_of(db: Database, number: int, patch: Patch | None = None) -> CandidateDetails:
    """With a patch, the findings are those of the changed files."""
    with db.read() as session:
        candidate = get_candidate(session, number)
        source = session.get_one(Source, candidate.source_id)
        verdicts = find_all(session, Verdict, digest=candidate.digest)
        attempts = [verdict for verdict in verdicts if verdict.model != LOCAL]
        given = [verdict for verdict in verdicts if verdict.model == candidate.judged_by and not verdict.failure]
        by_trust = [*given[-1:], *(verdict for verdict in reversed(verdicts) if verdict.model == LOCAL)]
        entry = find_one(session, Entry, Entry.candidate_id != number, skill_id=candidate.skill_id)
        copies = _copies(session, candidate, source)
        states = dict(session.exec(select(Candidate.id, Candidate.state).filter_by(skill_id=candidate.skill_id)).all())
        related = [*states, *(copy.id for copy, _ in copies)]
        return CandidateDetails(
            candidate=candidate,
            source=source,
            gone=session.get_one(Skill, candidate.skill_id).gone,
            verdict=given[-1] if given else None,
            facts=next((verdict.details.facts for verdict in by_trust if verdict.details.facts), []),
            unjudged=attempts[-1].failure if attempts and not candidate.judged_by else "",
            entry=entry,
            admitted=session.get(Candidate, entry.candidate_id) if entry else None,
            copies=copies,
            decisions=find_all(session, Decision, col(Decision.candidate_id).in_(related)),
            today=FreshnessFacts(session),
            trials=trials_of(session, candidate.digest),
            findings=findings_now(session, candidate, patch),
            needs=states_of(session, candidate),
            plugin_mates=plugin_mates(session, candidate),
            newer=next((other for other, state in states.items() if state in OPEN_STATES and other != number), None),
        )


def _copies(session: Session, candidate: Candidate, source: Source) -> list[tuple[Candidate, str]]:
    if not candidate.copy_group:
        return []
    others = session.exec(
        select(Candidate, Source.location)
        .join(Source)
        .where(Candidate.copy_group == candidate.copy_group, Candidate.skill_id != candidate.skill_id)
        .where(Candidate.state != State.SUPERSEDED)
        # Decided copies first, so that the limit never hides one.
        .order_by(col(Candidate.state) == State.WAITING, col(Candidate.id))
        .limit(_MOST_COPIES)
    ).all()
    if not others:
        return []
    copies = [*others, (candidate, source.location)]
    sources = source_facts(session, {copy.source_id for copy, _ in copies})
    return sorted(copies, key=lambda copy: originality(copy[0], sources))
