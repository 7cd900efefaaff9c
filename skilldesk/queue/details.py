"""Everything that is known about one candidate."""

from dataclasses import dataclass

from pydantic_core import to_jsonable_python
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.expired import whereabouts
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.listing import row_of
from skilldesk.queue.need_states import NeedState, states_of
from skilldesk.queue.originals import originality, source_facts
from skilldesk.queue.plugins import plugin_mates, plugin_name
from skilldesk.queue.revoked_files import findings_now
from skilldesk.queue.rows import CandidateRow, DecisionRow
from skilldesk.queue.scores import LOCAL
from skilldesk.queue.trial_results import TrialResult, trials_of
from skilldesk.queue.updates import new_findings
from skilldesk.skills.findings import Finding, alarms_among
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Entry, Skill, Source, Verdict
from skilldesk.store.vocabulary import OPEN_STATES, Action, SourceResult, State
from skilldesk.text.display import Json

_MOST_COPIES = 50


@dataclass(frozen=True)
class CandidateDetails:
    candidate: Candidate
    source: Source
    gone: bool
    verdict: Verdict | None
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
        return new_findings(self.admitted.findings if self.admitted else [], self.findings)

    @property
    def notices(self) -> list[str]:
        """What a reviewer should know before anything else."""
        notices = []
        others = {copy.id: (copy, source) for copy, source in self.copies}
        latest = {decision.candidate_id: decision for decision in self.decisions}
        for number, decision in list(latest.items())[-3:]:
            if number == self.candidate.id or decision.action not in (
                Action.ADMIT,
                Action.IMPORT,
                Action.REJECT,
                Action.REVOKE,
            ):
                continue
            verb = {Action.REJECT: "rejected", Action.REVOKE: "revoked"}.get(decision.action, "admitted")
            reason = f": {decision.reason}" if decision.reason else "."
            if number in others:
                copy, source = others[number]
                kind = "An exact" if copy.digest == self.candidate.digest else "A near"
                notices.append(f"{kind} copy, {copy.name} from {source}, was {verb}{reason}")
            elif verb != "admitted":
                notices.append(f"An earlier version was {verb}{reason}")
        original, source = self.copies[0] if self.copies else (self.candidate, "")
        if original.id != self.candidate.id and original.licence != self.candidate.licence:
            notices.append(f"Its likely original, in {source}, has another licence: {original.licence or 'none'}.")
        if self.gone or self.source.result in (SourceResult.GONE, SourceResult.UNAVAILABLE):
            notices.append("It is no longer at its source.")
        notices += [fact.reason for fact in self.today.staleness(self.candidate)]
        if self.source.standing == "blocked":
            notices.append("Its source is blocked.")
        return notices + ([f"Claude gave no verdict: {self.unjudged}"] if self.unjudged else [])

    @property
    def row(self) -> CandidateRow:
        row = row_of(self.candidate, self.source.location, self.today)
        return row.model_copy(update={"findings": self.findings, "alarms": len(alarms_among(self.findings))})

    def as_json(self) -> dict[str, Json]:
        return self.row.model_dump(mode="json") | {
            "verdict": self.verdict.model_dump(mode="json", exclude={"id", "digest", "failure"})
            if self.verdict
            else None,
            "unjudged": self.unjudged,
            "notices": self.notices,
            "needs": [state.as_json() for state in self.needs],
            "trials": to_jsonable_python(self.trials),
            "plugin": plugin_name(self.candidate, self.source),
            "plugin_waiting": [mate.id for mate in self.plugin_mates],
            "updates": self.entry.name if self.entry else None,
            "new_findings": to_jsonable_python(self.new_findings if self.admitted else []),
            "copies": [
                {"id": copy.id, "source": source, "path": copy.path, "state": copy.state, "digest": copy.digest}
                for copy, source in self.copies
            ],
            "decisions": [DecisionRow.model_validate(decision).model_dump(mode="json") for decision in self.decisions],
        }


def get_candidate(session: Session, number: int) -> Candidate:
    if 0 < number < 2**31 and (candidate := session.get(Candidate, number)):
        return candidate
    if 0 < number < 2**31 and (let_go := whereabouts(session, number)):
        raise SkilldeskError(let_go)
    raise SkilldeskError(f"There is no candidate {number}. `skilldesk queue --all` lists them.")


def details_of(db: Database, number: int) -> CandidateDetails:
    with db.read() as session:
        candidate = get_candidate(session, number)
        verdicts = session.exec(
            select(Verdict).where(Verdict.digest == candidate.digest).order_by(col(Verdict.id))
        ).all()
        by_claude = [verdict for verdict in verdicts if verdict.model != LOCAL]
        given = [verdict for verdict in verdicts if verdict.model == candidate.judged_by and not verdict.failure]
        entry = session.exec(select(Entry).where(Entry.skill_id == candidate.skill_id)).first()
        entry = entry if entry and entry.candidate_id != candidate.id else None
        copies = _copies(session, candidate)
        versions = session.exec(
            select(Candidate.id, Candidate.state).where(Candidate.skill_id == candidate.skill_id)
        ).all()
        related = [other for other, _ in versions] + [copy.id for copy, _ in copies]
        decisions = select(Decision).where(col(Decision.candidate_id).in_(related)).order_by(col(Decision.sequence))
        return CandidateDetails(
            candidate=candidate,
            source=session.get_one(Source, candidate.source_id),
            gone=session.get_one(Skill, candidate.skill_id).gone,
            verdict=given[-1] if given else None,
            unjudged=by_claude[-1].failure if by_claude and not candidate.judged_by else "",
            entry=entry,
            admitted=session.get(Candidate, entry.candidate_id) if entry else None,
            copies=copies,
            decisions=list(session.exec(decisions)),
            today=FreshnessFacts(session),
            trials=trials_of(session, candidate.digest),
            findings=findings_now(session, candidate),
            needs=states_of(session, candidate),
            plugin_mates=plugin_mates(session, candidate),
            newer=next((other for other, state in versions if state in OPEN_STATES and other != number), None),
        )


def _copies(session: Session, candidate: Candidate) -> list[tuple[Candidate, str]]:
    rows = session.exec(
        select(Candidate, Source.location)
        .join(Source)
        .where(Candidate.copy_group == (candidate.copy_group or "none"), Candidate.skill_id != candidate.skill_id)
        # Decided copies first, so that the limit never hides one.
        .order_by(col(Candidate.state) == State.SUPERSEDED, col(Candidate.state) == State.WAITING, col(Candidate.id))
        .limit(_MOST_COPIES)
    ).all()
    copies = [(copy, source) for copy, source in rows if copy.state != "superseded"]
    if not copies:
        return []
    copies.append((candidate, session.get_one(Source, candidate.source_id).location))
    sources = source_facts(session, {copy.source_id for copy, _ in copies})
    return sorted(copies, key=lambda copy: originality(copy[0], sources))
