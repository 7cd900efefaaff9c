"""Searching the queue by words and meaning, with copies folded."""

from sqlmodel import col, select

from skilldesk.profile.team import load_team
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.listing import Filter, row_of
from skilldesk.queue.originals import members_of
from skilldesk.queue.rows import CandidateRow, CandidateSummary, DecidedCopy
from skilldesk.search.matching import Matcher
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Source
from skilldesk.store.vocabulary import REFUSED_STATES, State
from skilldesk.text.display import storable

_LONGEST_TEXT, _DEEPEST = 1000, 2000


def find(desk: Desk, text: str, count: int = 20, wanted: Filter | None = None) -> list[CandidateRow]:
    """Best first. A group of copies is one row: the admitted one, or else the likely original."""
    text, wanted = storable(text[:_LONGEST_TEXT]), wanted or Filter()
    with desk.db.read() as session:
        matcher, language, depth = Matcher.open(desk, session), load_team(session).language, count + count // 2
        while True:
            matches = [match.row for match in matcher.matches(text, depth)]
            groups: list[list[CandidateSummary]] = []
            for some in (matches[:count], matches[count:]):
                if len(groups) < count:
                    members = members_of(session, some, language, *wanted.conditions())
                    shown = ([row for row in members.get(match.group, ()) if _shows(row, wanted)] for match in some)
                    groups += filter(None, shown)
            if len(groups) >= count or len(matches) < depth or depth >= _DEEPEST:
                break
            depth *= 5
        leaders = {min(group, key=lambda row: row.state != State.ADMITTED).id: group for group in groups[:count]}
        whole = select(Candidate, Source.location).join(Source).where(col(Candidate.id).in_(list(leaders)))
        today = FreshnessFacts(session)
        rows = {candidate.id: row_of(candidate, source, today) for candidate, source in session.exec(whole)}
    for number, group in leaders.items():
        rows[number].folded = len(group) - 1
        if refused := next((row for row in group if row.state in REFUSED_STATES and row.id != number), None):
            rows[number].copy_of = DecidedCopy(id=refused.id, state=refused.state)
    return [rows[number] for number in leaders]


def _shows(row: CandidateSummary, wanted: Filter) -> bool:
    return row.state != State.SUPERSEDED or State.SUPERSEDED in wanted.states
