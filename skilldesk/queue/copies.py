"""Grouping exact and near copies through hashed keys, so that no pass is made over all pairs."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, insert, update
from sqlmodel import Session, col, select

from skilldesk.skills.entry import Kind
from skilldesk.skills.names import slugify
from skilldesk.store.content import batches
from skilldesk.store.tables import Candidate, CopyKey
from skilldesk.text.language import locale_in, without_locale
from skilldesk.text.words import overlap, stems

_HASHES, _BAND_BYTES = 64, 16
# Each odd multiplier puts 32-bit numbers in another order. Stored sketches depend on them.
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"sketch").digest(4 * _HASHES), "<u4") | 1
# Boilerplate puts hundreds of unlike skills under one key; a true copy shares other keys too.
_MOST_UNDER_A_KEY = 30
_FIXTURE = re.compile(
    r"(?:^|/)[._]*(?:tests?|fixtures?|test-?data|test-fixtures|templates?|examples?|samples?|(?:skill-)?template"
    r"(?:-skill)?)_*/",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Likeness:
    kind: Kind
    digest: str
    name: frozenset[str]
    description: frozenset[str]
    sketch: bytes
    # Its source and its folder's name, which a translation keeps; and the language that its path names.
    home: tuple[int, str]
    locale: str

    @classmethod
    def of(cls, candidate: Candidate) -> "_Likeness":
        name = frozenset(stems(candidate.name) or [candidate.name])
        description, locale = frozenset(stems(candidate.description)), locale_in(candidate.path)
        return cls(candidate.kind, candidate.digest, name, description, candidate.sketch, _home(candidate), locale)

    def is_copy_of(self, other: "_Likeness") -> bool:
        if self.digest == other.digest:
            return True
        if self.kind != other.kind:
            return False
        if self.home == other.home and self.locale != other.locale:
            return True
        body = shared_text(self.sketch, other.sketch)
        description = overlap(self.description, other.description)
        holds_the_other = self.description <= other.description or other.description <= self.description
        if body >= 0.95 and (self.name == other.name or (holds_the_other and description >= 0.6)):
            return True
        differing = self.description ^ other.description
        # Siblings made from one template differ in the very word that names them.
        if differing & (self.name ^ other.name):
            return False
        if self.name <= other.name or other.name <= self.name:
            return bool(
                description >= 0.4 and body >= 0.5 or self.name == other.name and description >= 0.9 and body >= 0.2
            )
        return bool(description >= 0.9 and body >= 0.8)


def sketch_of(body: str) -> bytes:
    """A MinHash of its runs of three words."""
    words = " ".join(body[:200_000].lower().split()).encode(errors="replace").split(b" ")
    hashes = np.zeros(max(3, len(words)), np.uint32)
    hashes[: len(words)] = list(map(zlib.crc32, words))
    runs = hashes[:-2] * _MULTIPLIERS[0] + hashes[1:-1] * _MULTIPLIERS[1] + hashes[2:]
    return bytes(np.outer(_MULTIPLIERS, runs).min(axis=1).astype("<u4"))


def shared_text(first: bytes, second: bytes) -> float:
    """From two sketches, about what share of their runs of three words both texts have."""
    return float(np.mean(np.frombuffer(first, np.uint32) == np.frombuffer(second, np.uint32)))


def _home(candidate: Candidate) -> tuple[int, str]:
    return candidate.source_id, without_locale(candidate.path) or candidate.name


def _keys(candidate: Candidate) -> list[int]:
    parts = [b"%d:" % at + candidate.sketch[at : at + _BAND_BYTES] for at in range(0, 4 * _HASHES, _BAND_BYTES)]
    parts += [candidate.digest.encode(), f"{slugify(candidate.name)} {candidate.description}".encode()]
    parts.append(repr(_home(candidate)).encode())
    return [int.from_bytes(hashlib.blake2b(part, digest_size=8).digest(), signed=True) for part in parts]


def assign_groups(session: Session, candidates: Sequence[Candidate]) -> None:
    """Put each sketched candidate in the group of whatever it copies. Records are never merged."""
    session.exec(delete(CopyKey).where(col(CopyKey.candidate_id).in_([candidate.id for candidate in candidates])))
    keys = {candidate.id: _keys(candidate) for candidate in candidates}
    holders = defaultdict(list)
    for some in batches(list({key for own in keys.values() for key in own})):
        for key, holder in session.exec(select(CopyKey.key, CopyKey.candidate_id).where(col(CopyKey.key).in_(some))):
            holders[key].append(holder)
    known = {candidate.id: candidate for candidate in candidates}
    for ids in batches(list({holder for own in holders.values() for holder in own})):
        known |= {row.id: row for row in session.exec(select(Candidate).where(col(Candidate.id).in_(ids)))}
    likeness = {number: _Likeness.of(candidate) for number, candidate in known.items()}
    rows = []
    for candidate in candidates:
        own = likeness[candidate.id]
        rivals = {holder for key in keys[candidate.id] for holder in holders[key]}
        groups = {known[rival].copy_group for rival in rivals if own.is_copy_of(likeness[rival])}
        first, *others = sorted((groups | {candidate.copy_group}) - {""}, key=lambda g: int(g[1:])) or [
            f"g{candidate.id}"
        ]
        candidate.copy_group = first
        if others:
            session.exec(update(Candidate).where(col(Candidate.copy_group).in_(others)).values(copy_group=first))
        for key in keys[candidate.id]:
            if len(holders[key]) < _MOST_UNDER_A_KEY:
                holders[key].append(candidate.id)
                rows.append({"key": key, "candidate_id": candidate.id})
    if rows:
        session.connection().execute(insert(CopyKey), rows)


def is_fixture(path: str) -> bool:
    return _FIXTURE.search(path) is not None
