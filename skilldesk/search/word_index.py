"""The keyword index of every candidate, kept in the home and brought up to date by whoever searches."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, select

from skilldesk.disk import write_atomically
from skilldesk.home import Home
from skilldesk.stack.mentions import mentions
from skilldesk.store.tables import Candidate, Source
from skilldesk.text.keyword_index import KeywordIndex
from skilldesk.text.words import spaced_name, stems

_FIELD_WEIGHTS = {"name": 2.0, "description": 1.0, "place": 0.3}
_ROWS_AT_ONCE = 5000
_WRITER_BYTES = 50_000_000
_MOST_TERMS = 40
# A popular skill's copies would otherwise fill the results.
_HITS_FOR_EACH_GROUP = 12
_NEWEST = select(Candidate.id, Candidate.digest).order_by(col(Candidate.id).desc()).limit(1)


@dataclass(frozen=True)
class WordIndex:
    keywords: KeywordIndex
    # The id and digest of the newest candidate that it holds.
    newest: str

    def search(self, text: str, count: int) -> dict[int, float]:
        """Returns the id of one candidate in each of the best groups, with the group's score as a share of the best."""
        terms = list(dict.fromkeys(_technology_terms(text, terse=True) + stems(text)))[:_MOST_TERMS]
        scores, numbers = self.keywords.search(terms, _FIELD_WEIGHTS, _HITS_FOR_EACH_GROUP * count)
        group_scores: dict[int, float] = {}
        newest_ids: dict[int, int] = {}
        for score, number, group in zip(scores, numbers["id"], numbers["group"], strict=True):
            group_scores.setdefault(group, score / scores[0])
            # The newest is the least likely to have been deleted since.
            newest_ids[group] = max(number, newest_ids.get(group, 0))
        return {newest_ids[group]: group_scores[group] for group in list(group_scores)[:count]}

    def rarity(self, text: str) -> dict[str, float]:
        """Returns how much each of the text's stems tells. The longer wins a tie, which is usual in a short queue."""
        searcher = self.keywords.searcher
        rarities = {}
        for stem in stems(text):
            holders = max(searcher.doc_freq(field, stem) for field in _FIELD_WEIGHTS)
            rarities[stem] = math.log((searcher.num_docs + 1) / (holders + 0.5)) + len(stem) / 100
        return rarities


_opened: dict[Path, WordIndex] = {}


def open_word_index(home: Home, session: Session, *, afresh: bool = False) -> WordIndex:
    """Ids rise in commit order and a candidate's words never change, so only newer ones need adding."""
    folder = home.queue_index / "words-1"
    note = folder / "newest"
    last_id, digest = session.exec(_NEWEST).first() or (0, "")
    newest = f"{last_id} {digest}"
    if folder in _opened and _opened[folder].newest == newest and not afresh:
        return _opened[folder]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        indexed_to = 0 if afresh else _last_indexed_id(note, session)
        try:
            keywords = _open_folder(folder, empty=not indexed_to)
        except ValueError:  # Damaged, and it holds nothing that the database does not.
            keywords = _open_folder(folder, empty=True)
            indexed_to = 0
        if indexed_to < last_id:
            note.unlink(missing_ok=True)
            _add_candidates(keywords, session, indexed_to)
            write_atomically(note, newest.encode())
        _opened[folder] = WordIndex(keywords, newest)
        return _opened[folder]


def _last_indexed_id(note: Path, session: Session) -> int:
    """Returns 0 if the candidate that the note names is not this database's, as after a restore."""
    number, _, digest = (note.read_text() if note.exists() else "").partition(" ")
    candidate = session.get(Candidate, int(number)) if number.isdecimal() else None
    return candidate.id if candidate and candidate.digest == digest else 0


def _open_folder(folder: Path, *, empty: bool) -> KeywordIndex:
    if empty:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    return KeywordIndex(folder, ("id", "group"), _FIELD_WEIGHTS)


def _add_candidates(keywords: KeywordIndex, session: Session, after_id: int) -> None:
    own = (Candidate.id, Candidate.copy_group, Candidate.name, Candidate.description, Candidate.path)
    query = select_columns(*map(col, own), col(Source.location)).join(Source).where(col(Candidate.id) > after_id)
    with keywords.adding(_WRITER_BYTES) as add:
        for row in session.connection().execute(query.execution_options(yield_per=_ROWS_AT_ONCE)):
            name = spaced_name(row.name)
            technologies = _technology_terms(f"{name}. {row.description[:300]}", terse=False)
            add(
                id=row.id,
                group=int(row.copy_group[1:] or row.id),
                name=" ".join(stems(name)),
                description=" ".join(technologies + stems(row.description[:1500])),
                place=" ".join(stems(f"{row.location} {row.path}")),
            )


def _technology_terms(text: str, *, terse: bool) -> list[str]:
    """Returns one term for each technology however it is spelt, so that "postgres" finds PostgreSQL."""
    topics = [mention.topic for mention in mentions(text, terse=terse)]
    return ["=" + topic.name.replace(" ", "") for topic in topics if topic.is_technology]
