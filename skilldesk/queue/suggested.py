"""Teammates' suggestions as the queue sees them: what they lift, and what became of them."""

from collections import defaultdict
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
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Candidate, Decision, Skill, Source, now
from skilldesk.store.team_tables import Suggestion
from skilldesk.store.vocabulary import Standing, State
from skilldesk.text.display import one_line

# How long a suggestion keeps its skills on the shortlist.
_LIFTED_FOR = timedelta(days=30)
_MOST_LISTED = 100
_MOST_SKILLS = 50
_MOST_REASONS = 3
_AWAITS_CURATOR = "It is private or missing. The desk looks with its own credentials only if the curator agrees."


def pointed_at(session: Session, source_id: int, folder: str) -> list[Candidate]:
    """List what a source has now in a folder, or else the skill that the folder is in. '' is the whole source."""
    current = select(Candidate).join(Skill).where(Skill.source_id == source_id, Skill.digest == Candidate.digest)
    found = session.exec(current.where(~col(Skill.gone)).order_by(Candidate.path)).all()
    inside = [item for item in found if not folder or f"{item.path}/".startswith(f"{folder}/")]
    return inside or [item for item in found if item.kind == Kind.SKILL and dirname(item.path) in ancestors(folder)]


def _last_decisions(session: Session, source_id: int) -> dict[int | None, Decision]:
    own = select(Decision).join(Candidate).where(Candidate.source_id == source_id).order_by(col(Decision.sequence))
    return {decision.candidate_id: decision for decision in session.exec(own)}


def _rejections_since(session: Session, suggestion: Suggestion) -> dict[int, Candidate]:
    """By skill, the revision whose rejection answered the suggestion. That stands when upstream changes."""
    rejected = select(Candidate).join(Decision).where(Candidate.source_id == suggestion.source_id)
    rejected = rejected.where(Candidate.state == State.REJECTED, Decision.at > suggestion.at)
    return {candidate.skill_id: candidate for candidate in session.exec(rejected.order_by(col(Decision.sequence)))}


def _meant(session: Session, suggestion: Suggestion, source_id: int) -> list[Candidate]:
    rejected = _rejections_since(session, suggestion)
    current = pointed_at(session, source_id, suggestion.folder)
    return [rejected.get(item.skill_id, item) if item.state == State.WAITING else item for item in current]


def lifted(session: Session, settings: QueueSettings) -> dict[int, str]:
    """Map each suggested candidate's id to why it is listed, oldest first. They take half the shortlist at most."""
    recent = select(Suggestion, Source.id).join(Source).where(Suggestion.at > now() - _LIFTED_FOR)
    recent = recent.where(Source.standing != Standing.BLOCKED).order_by(col(Suggestion.id))
    reasons = defaultdict(list)
    for suggestion, source_id in session.exec(recent).all():
        for candidate in _best_suggested(session, suggestion, source_id)[: settings.per_source]:
            if candidate.state == State.WAITING:
                reasons[candidate.id].append(f"{suggestion.who} suggested it: “{one_line(suggestion.reason, 300)}”")
    places = max(1, settings.shortlist // 2)
    return {number: " ".join(reasons[number][:_MOST_REASONS]) for number in list(reasons)[:places]}


def _best_suggested(session: Session, suggestion: Suggestion, source_id: int) -> list[Candidate]:
    """Those that were decided since the suggestion keep their places, so that no others move up."""
    answered = {number for number, last in _last_decisions(session, source_id).items() if last.at > suggestion.at}
    meant = [
        candidate
        for candidate in _meant(session, suggestion, source_id)
        if candidate.rules and (candidate.state == State.WAITING or candidate.id in answered)
    ]
    return sorted(meant, key=FreshnessFacts(session).merit, reverse=True)


def list_suggestions(db: Database, by: str = "") -> list[SuggestionRow]:
    """List one person's suggestions, or everyone's, newest first."""
    newest = select(Suggestion).order_by(col(Suggestion.id).desc()).limit(_MOST_LISTED)
    if by:
        newest = newest.where(Suggestion.who == one_line(by))
    with db.read() as session:
        return [_row(session, suggestion) for suggestion in session.exec(newest).all()]


def suggestion_row(db: Database, number: int) -> SuggestionRow:
    with db.read() as session:
        if suggestion := session.get(Suggestion, number):
            return _row(session, suggestion)
    raise SkilldeskError(f"There is no suggestion {number}.")


def awaiting_curator(db: Database) -> list[SuggestionRow]:
    """List the suggestions that need the curator's consent to be crawled, oldest first."""
    with db.read() as session:
        return [_row(session, suggestion) for suggestion in find_all(session, Suggestion, awaits_curator=True)]


def _row(session: Session, suggestion: Suggestion) -> SuggestionRow:
    row = SuggestionRow(
        id=suggestion.id,
        at=suggestion.at,
        by=suggestion.who,
        is_verified=suggestion.is_verified,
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
    if source.is_blocked:
        row.problem = "The curator has blocked its source."
    decisions = _last_decisions(session, source.id)
    reasons = {number: decision.reason for number, decision in decisions.items() if decision.shares_reason}
    found = sorted(_meant(session, suggestion, source.id), key=lambda item: item.state == State.WAITING)
    row.skills = [
        SuggestedSkill(id=item.id, name=item.name, state=item.state, reason=reasons.get(item.id, ""))
        for item in found[:_MOST_SKILLS]
    ]
    return row
