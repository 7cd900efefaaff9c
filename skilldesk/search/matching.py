"""Finding groups of candidates for a line of text, by its words and by its meaning."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from sqlmodel import Session, col

from skilldesk.queue.rows import CandidateSummary, summaries
from skilldesk.search.vectors import CandidateVectors, open_candidate_vectors
from skilldesk.search.word_index import WordIndex, open_word_index
from skilldesk.skills.subjects import Prominence, Subjects
from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import with_implied
from skilldesk.store.content import batches
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate
from skilldesk.text.words import spaced_name, stems

# The share of a score that comes from meaning. The rest comes from words.
_MEANING_SHARE = 0.6
# A hit with less than this share of the best score is not shown.
_LEAST_SHARE_SHOWN = 0.35
# Unrelated skills stay under this cosine.
_RELATED_COSINE = 0.3
# A skill that has a want's telling words meets it from this cosine.
_CLOSE_COSINE = 0.36
# Any skill meets a want from this cosine.
_VERY_CLOSE_COSINE = 0.52
_HITS_FOR_A_WANT = 20
# A hit with less than this share of the best score does not meet a want.
_LEAST_SHARE_FOR_A_WANT = 0.78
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
    vectors: CandidateVectors | None

    @classmethod
    def open(cls, desk: Desk, session: Session) -> "Matcher":
        return cls(
            session, open_word_index(desk.home, session), open_candidate_vectors(desk.home, desk.settings.router)
        )

    def matches(self, text: str, depth: int, *, embed: bool = False) -> list[SearchHit]:
        """Ranks the `depth` best groups by words and as many by meaning. `embed` gives all of those a vector."""
        word_scores = self.words.search(text, depth)
        near = self.vectors.nearest(self.vectors.of_text(text), depth) if self.vectors else []
        rows: list[CandidateSummary] = []
        for ids in batches(list({*word_scores, *near})):
            rows += summaries(self.session, col(Candidate.id).in_(ids), blocked=True)
        group_scores = {row.group: word_scores[row.id] for row in rows if row.id in word_scores}
        cosines = self._cosines(text, rows, embed)
        name = spaced_name(text).lower()
        hits = []
        for row in rows:
            by_words = group_scores.get(row.group, 0)
            cosine = cosines.get(row.id)
            if by_words or (cosine or 0) >= _RELATED_COSINE:
                hits.append(SearchHit(row, _score(name, row, by_words, cosine), cosine))
        hits.sort(key=lambda hit: (-hit.score, hit.row.id))
        best_of_group: dict[str, SearchHit] = {}
        for hit in hits:
            if hit.score >= _LEAST_SHARE_SHOWN * min(1, hits[0].score):
                best_of_group.setdefault(hit.row.group, hit)
        return list(best_of_group.values())

    def _cosines(self, text: str, rows: list[CandidateSummary], embed: bool) -> dict[int, float]:
        if not self.vectors:
            return {}
        if embed:
            self.vectors.add(rows)
        own = self.vectors.of_text(text)
        return {number: float(vector @ own) for number, vector in self.vectors.stored(rows).items()}

    def meeting(self, want: str) -> list[CandidateSummary]:
        """Returns one of each group that may meet a want, best first.

        A skill for either half meets "Copywriting and SEO".
        """
        phrases = [want]
        parts = _AND.split(want)
        if len(parts) > 1 and all(map(mentions, parts)):
            phrases += parts[:5]
        in_turns = zip_longest(*map(self._meeting_phrase, phrases))
        return list({row.group: row for turn in in_turns for row in turn if row}.values())

    def _meeting_phrase(self, phrase: str) -> list[CandidateSummary]:
        rarity = self.words.rarity(phrase)
        if not rarity:
            return []
        technologies = {found.topic.name for found in mentions(phrase, terse=True) if found.topic.is_technology}
        hits = self.matches(phrase, _HITS_FOR_A_WANT, embed=True)
        if technologies:
            hits = [hit for hit in hits if _is_about(hit, technologies)]
        else:
            hits = [hit for hit in hits if _is_close(hit, rarity)]
        return [hit.row for hit in hits if hit.score >= _LEAST_SHARE_FOR_A_WANT * min(hits[0].score, 1.1)]


def _score(typed_name: str, row: CandidateSummary, by_words: float, cosine: float | None) -> float:
    # Without a vector, the best by words is taken to be fairly close.
    by_meaning = by_words * 0.9 if cosine is None else cosine / _VERY_CLOSE_COSINE
    score = _MEANING_SHARE * by_meaning + (1 - _MEANING_SHARE) * by_words
    if spaced_name(row.name).lower() == typed_name:
        score += 1
    return score


def _is_about(hit: SearchHit, technologies: set[str]) -> bool:
    """Whether it names all of these technologies, and one of them more than in passing."""
    subjects = Subjects.from_stored(hit.row.subjects).all
    main = with_implied(subject.name for subject in subjects if subject.prominence > Prominence.PASSING)
    named = main | {subject.name for subject in subjects}
    return technologies <= named and bool(technologies & main) and (hit.cosine or 1) >= _RELATED_COSINE


def _is_close(hit: SearchHit, rarity: dict[str, float]) -> bool:
    """Whether it is close enough to a phrase whose stems have these rarities."""
    own = set(stems(f"{spaced_name(hit.row.name)} {hit.row.description}"))
    rarest = max(rarity, key=rarity.__getitem__)
    share = sum(weight for stem, weight in rarity.items() if stem in own) / sum(rarity.values())
    has_its_words = share >= 0.75 or (rarest in own and (share >= 0.5 or rarest in stems(hit.row.name)))
    if hit.cosine is None:
        return has_its_words
    return hit.cosine >= (_CLOSE_COSINE if has_its_words else _VERY_CLOSE_COSINE)
