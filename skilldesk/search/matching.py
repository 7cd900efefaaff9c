"""Finding groups of candidates for a line of text, by its words and by its meaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from sqlmodel import Session, col

from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.queue.subjects import Prominence, Subjects
from skilldesk.search.vectors import CandidateVectors, open_meanings
from skilldesk.search.word_index import WordIndex, open_word_index
from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import with_implied
from skilldesk.store.content import batches
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate
from skilldesk.text.words import spaced_name, stems

# Of a score; and of the best score, the least that is shown.
_MEANING_SHARE, _WEAKEST = 0.6, 0.35
# Cosines. Unrelated skills stay under the first; the others are for meeting a want, with its telling words and without.
_RELATED, _CLOSE, _VERY_CLOSE = 0.3, 0.36, 0.52
_LOOKED_AT, _NEAR_THE_BEST = 20, 0.78
_AND = re.compile(r",| and | or ")


@dataclass(frozen=True)
class SearchHit:
    # Any member of the group, in any state.
    row: CandidateSummary
    score: float
    # None while the candidate has no vector.
    cosine: float | None


@dataclass(frozen=True)
class Matcher:
    session: Session
    words: WordIndex
    meanings: CandidateVectors | None

    @classmethod
    def open(cls, desk: Desk, session: Session) -> "Matcher":
        return cls(session, open_word_index(desk.home, session), open_meanings(desk.home, desk.settings.router))

    def matches(self, text: str, depth: int, *, embed: bool = False) -> list[SearchHit]:
        """Best first, from the `depth` best by words and as many by meaning. `embed` gives all of those a vector."""
        by_id = self.words.search(text, depth)
        near = self.meanings.nearest(self.meanings.of_text(text), depth) if self.meanings else []
        rows = [
            row
            for ids in batches(list({*by_id, *near}))
            for row in summaries(self.session, col(Candidate.id).in_(ids), blocked=True)
        ]
        by_words = {row.group: by_id[row.id] for row in rows if row.id in by_id}
        cosines, name, found = self._cosines(text, rows, embed), spaced_name(text).lower(), dict[str, SearchHit]()
        for row in rows:
            words, cosine = by_words.get(row.group, 0), cosines.get(row.id)
            # Without a vector, the best by words is taken to be fairly close.
            meaning = words * 0.9 if cosine is None else cosine / _VERY_CLOSE
            score = _MEANING_SHARE * meaning + (1 - _MEANING_SHARE) * words + (spaced_name(row.name).lower() == name)
            if (words or (cosine or 0) >= _RELATED) and (row.group not in found or score > found[row.group].score):
                found[row.group] = SearchHit(row, score, cosine)
        least = _WEAKEST * min(1, max((match.score for match in found.values()), default=0))
        return sorted((m for m in found.values() if m.score >= least), key=lambda match: (-match.score, match.row.id))

    def _cosines(self, text: str, rows: Sequence[CandidateSummary], embed: bool) -> dict[int, float]:
        if not self.meanings:
            return {}
        if embed:
            self.meanings.add(rows)
        own = self.meanings.of_text(text)
        return {number: float(vector @ own) for number, vector in self.meanings.stored(rows).items()}

    def meeting(self, want: str) -> list[CandidateSummary]:
        """One of each group that may meet a want, best first. A skill for either half meets "Copywriting and SEO"."""
        parts = _AND.split(want)
        lists = map(self._meeting, [want, *parts[:5]] if parts[1:] and all(map(mentions, parts)) else [want])
        return list({row.group: row for rows in zip_longest(*lists) for row in rows if row}.values())

    def _meeting(self, want: str) -> list[CandidateSummary]:
        needed = {mention.topic.name for mention in mentions(want, terse=True) if mention.topic.is_technology}
        rarity = self.words.rarity(want)
        found = [m for m in self.matches(want, _LOOKED_AT, embed=True) if _meets(m, needed, rarity)] if rarity else []
        return [match.row for match in found if match.score >= _NEAR_THE_BEST * min(found[0].score, 1.1)]


def _meets(match: SearchHit, needed: set[str], rarity: dict[str, float]) -> bool:
    row, cosine = match.row, match.cosine
    if needed:
        subjects = Subjects.from_stored(row.subjects).all
        about = with_implied(subject.name for subject in subjects if subject.prominence > Prominence.PASSING)
        return needed <= about | {s.name for s in subjects} and bool(needed & about) and (cosine or 1) >= _RELATED
    own, rarest = set(stems(f"{spaced_name(row.name)} {row.description}")), max(rarity, key=rarity.__getitem__)
    share = sum(weight for stem, weight in rarity.items() if stem in own) / sum(rarity.values())
    has_its_words = share >= 0.75 or (rarest in own and (share >= 0.5 or rarest in stems(row.name)))
    return has_its_words if cosine is None else cosine >= (_CLOSE if has_its_words else _VERY_CLOSE)
