"""Teammates' suggestions as the queue sees them: what they lift, and what became of them."""

from datetime import timedelta
from posixpath import dirname

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.protocol.suggestion import SuggestedSkill, SuggestionRow
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.settings.load import QueueSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.reading.layout import ancestors
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Decision, Skill, Source, now
from skilldesk.store.team_tables import Suggestion
from skilldesk.store.vocabulary import Standing, State
from skilldesk.text.display import one_line

_DAYS_LIFTED, _MOST_LISTED, _MOST_SKILLS = 30, 100, 50
_AWAITS_CURATOR = "It is private or missing. The desk looks with its own credentials only if the curator agrees."


def pointed_at(session: Session, source_id: int, folder: str) -> list[Candidate]:
    """What upstream has now in a folder of a source, or else the skill that the folder is in; '' is all of it."""
    current = select(Candidate).join(Skill).where(Skill.source_id == source_id, Skill.digest == Candidate.digest)
    found = session.exec(current.where(~col(Skill.gone)).order_by(col(Candidate.path))).all()
    inside = [item for item in found if not folder or f"{item.path}/".startswith(f"{folder}/")]
    return inside or [item for item in found if item.kind == Kind.SKILL and dirname(item.path) in ancestors(folder)]


def _last_decisions(session: Session, source_id: int) -> dict[int | None, Decision]:
    own = select(Decision).join(Candidate).where(Candidate.source_id == source_id).order_by(col(Decision.sequence))
    return {decision.candidate_id: decision for decision in session.exec(own)}


def lifted(session: Session, settings: QueueSettings) -> dict[int, str]:
    """Oldest first, each with why. A whole repository lifts only its best, and together they take half the list."""
    recent = select(Suggestion, Source.id).join(Source).where(col(Suggestion.at) > now() - timedelta(_DAYS_LIFTED))
    reasons = dict[int, list[str]]()
    for suggestion, source in session.exec(
        recent.where(Source.standing != Standing.BLOCKED).order_by(col(Suggestion.id))
    ).all():
        answered = {n for n, decision in _last_decisions(session, source).items() if decision.at > suggestion.at}
        meant = [
            candidate
            for candidate in pointed_at(session, source, suggestion.folder)
            if candidate.rules and (candidate.state == State.WAITING or candidate.id in answered)
        ]
        for candidate in sorted(meant, key=FreshnessFacts(session).merit, reverse=True)[: settings.per_source]:
            if candidate.state == State.WAITING:
                said = f"{suggestion.who} suggested it: “{one_line(suggestion.reason, 300)}”"
                reasons.setdefault(candidate.id, []).append(said)
    return {number: " ".join(said[:3]) for number, said in list(reasons.items())[: max(1, settings.shortlist // 2)]}


def list_suggestions(db: Database, by: str = "") -> list[SuggestionRow]:
    """The newest first."""
    newest = select(Suggestion).order_by(col(Suggestion.id).desc()).limit(_MOST_LISTED)
    with db.read() as session:
        own = newest.where(Suggestion.who == one_line(by)) if by else newest
        return [_row(session, suggestion) for suggestion in session.exec(own).all()]


def suggestion_row(db: Database, number: int) -> SuggestionRow:
    with db.read() as session:
        if not (suggestion := session.get(Suggestion, number)):
            raise SkilldeskError(f"There is no suggestion {number}.")
        return _row(session, suggestion)


def awaiting_curator(db: Database) -> list[SuggestionRow]:
    """The oldest first."""
    with db.read() as session:
        waiting = select(Suggestion).where(col(Suggestion.awaits_curator)).order_by(col(Suggestion.id))
        return [_row(session, suggestion) for suggestion in session.exec(waiting).all()]


def _row(session: Session, suggestion: Suggestion) -> SuggestionRow:
    row = SuggestionRow(
        id=suggestion.id,
        at=suggestion.at,
        by=suggestion.who,
        source=suggestion.address,
        reason=suggestion.reason,
        crawled=suggestion.source_id is not None,
        awaits_curator=suggestion.awaits_curator,
        problem=_AWAITS_CURATOR if suggestion.awaits_curator else suggestion.problem,
        skills=[],
    )
    if suggestion.source_id is None:
        return row
    source = session.get_one(Source, suggestion.source_id)
    if source.standing == Standing.BLOCKED:
        row.problem = "The curator has blocked its source."
    decisions = _last_decisions(session, source.id)
    reasons = {number: decision.reason for number, decision in decisions.items() if decision.shares_reason}
    found = sorted(pointed_at(session, source.id, suggestion.folder), key=lambda item: item.state == State.WAITING)
    row.skills = [
        SuggestedSkill(id=item.id, name=item.name, state=item.state, reason=reasons.get(item.id, ""))
        for item in found[:_MOST_SKILLS]
    ]
    return row
