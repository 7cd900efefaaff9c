"""The keyword index of every candidate, kept in the home and brought up to date by whoever searches."""

import math
import shutil
from functools import cache
from pathlib import Path

import tantivy
from filelock import FileLock
from sqlalchemy import func
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, select

from skilldesk.disk import write_atomically
from skilldesk.home import Home
from skilldesk.stack.mentions import mentions
from skilldesk.store.tables import Candidate, Source
from skilldesk.text.words import spaced_name, stems

_BOOSTS = {"name": 2.0, "description": 1.0, "place": 0.3}
_BATCH, _MOST_TERMS, _WRITER_BYTES = 5000, 40, 50_000_000
# A popular skill's copies would otherwise fill the results.
_HITS_FOR_EACH = 12
_newest = select(Candidate.id, Candidate.digest).order_by(col(Candidate.id).desc()).limit(1)


def _technology_terms(text: str, *, terse: bool) -> list[str]:
    """One term for each technology however it is spelt, so that "postgres" finds PostgreSQL."""
    return [
        "=" + found.topic.name.replace(" ", "") for found in mentions(text, terse=terse) if found.topic.is_technology
    ]


class WordIndex:
    def __init__(self, folder: Path) -> None:
        self._folder, self._note = folder, folder / "newest"
        self._index: tantivy.Index | None = None
        self._newest = ""
        builder = tantivy.SchemaBuilder().add_integer_field("id", fast=True).add_integer_field("group", fast=True)
        for name in _BOOSTS:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()

    def catch_up(self, session: Session, *, afresh: bool = False) -> None:
        """Ids rise in commit order and a candidate's words never change, so only newer ones need adding."""
        last, digest = session.exec(_newest).first() or (0, "")
        if self._index and self._newest == f"{last} {digest}" and not afresh:
            return
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self._folder}.lock"):
            done = 0 if afresh else self._indexed(session)
            try:
                index = self._open(afresh=not done)
            except ValueError:  # Damaged, and it holds nothing that the database does not.
                index, done = self._open(afresh=True), 0
            if done < last:
                self._note.unlink(missing_ok=True)
                self._add(index, session, done)
                write_atomically(self._note, f"{last} {digest}".encode())
            index.reload()
            self._index, self._newest = index, f"{last} {digest}"

    def tidy(self, session: Session) -> None:
        """Starts again once a third of what it holds has been deleted."""
        if self._searcher().num_docs > 1.5 * session.exec(select(func.count()).select_from(Candidate)).one():
            self.catch_up(session, afresh=True)

    def _indexed(self, session: Session) -> int:
        """The newest id that it holds; 0 if that is not this database's, as after a restore."""
        number, _, digest = self._note.read_text().partition(" ") if self._note.exists() else ("", "", "")
        candidate = session.get(Candidate, int(number)) if number.isdecimal() else None
        return candidate.id if candidate and candidate.digest == digest else 0

    def _open(self, *, afresh: bool) -> tantivy.Index:
        if afresh:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir()
        index = tantivy.Index(self._schema, str(self._folder))
        index.config_reader("manual")
        return index

    def _add(self, index: tantivy.Index, session: Session, done: int) -> None:
        writer = index.writer(_WRITER_BYTES, 1)
        own = (col(Candidate.id), col(Candidate.copy_group), col(Candidate.name), col(Candidate.description))
        query = select_columns(*own, col(Candidate.path), col(Source.location))
        new = query.join(Source).where(col(Candidate.id) > done).execution_options(yield_per=_BATCH)
        for number, group, name, description, path, source in session.connection().execute(new):
            name, description = spaced_name(name), description[:1500]
            technologies = _technology_terms(f"{name}. {description[:300]}", terse=False)
            document = tantivy.Document()
            document.add_integer("id", number)
            document.add_integer("group", int(group[1:] or number))
            document.add_text("name", " ".join(stems(name)))
            document.add_text("description", " ".join([*technologies, *stems(description)]))
            document.add_text("place", " ".join(stems(f"{source} {path}")))
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()

    def _searcher(self) -> tantivy.Searcher:
        assert self._index, "catch_up comes first"
        return self._index.searcher()

    def search(self, text: str, count: int) -> dict[int, float]:
        """The id of one candidate in each of the best groups, with the group's score as a share of the best."""
        terms = list(dict.fromkeys([*_technology_terms(text, terse=True), *stems(text)]))[:_MOST_TERMS]
        query, should = tantivy.Query, tantivy.Occur.Should
        clauses = [
            (should, query.boost_query(query.term_query(self._schema, field, term, "freq"), boost))
            for term in terms
            for field, boost in _BOOSTS.items()
        ]
        searcher, best, newest = self._searcher(), dict[int, float](), dict[int, int]()
        hits = searcher.search(query.boolean_query(clauses), _HITS_FOR_EACH * count, count=False).hits
        addresses = [address for _, address in hits]
        ids, groups = ([int(n or 0) for n in searcher.fast_field_values(name, addresses)] for name in ("id", "group"))
        for (score, _), number, group in zip(hits, ids, groups, strict=True):
            if group in best or len(best) < count:
                # The newest is the least likely to have been deleted since.
                best[group], newest[group] = best.get(group, score), max(number, newest.get(group, 0))
        return {newest[group]: score / hits[0][0] for group, score in best.items()}

    def rarity(self, text: str) -> dict[str, float]:
        """How much each of the text's stems tells. The longer wins a tie, which is usual in a short queue."""
        searcher = self._searcher()
        holders = {stem: max(searcher.doc_freq(field, stem) for field in _BOOSTS) for stem in stems(text)}
        return {stem: math.log((searcher.num_docs + 1) / (n + 0.5)) + len(stem) / 100 for stem, n in holders.items()}


_opened = cache(WordIndex)


def open_word_index(home: Home, session: Session) -> WordIndex:
    index = _opened(home.queue_index / "words-1")
    index.catch_up(session)
    return index
