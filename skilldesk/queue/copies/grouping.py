"""Grouping exact and near copies through hashed keys, so that no pass is made over all pairs."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import delete, insert, update
from sqlmodel import Session, col, select

from skilldesk.skills.names import slugify
from skilldesk.store.content import batches
from skilldesk.store.tables import Candidate, CopyKey
from skilldesk.text.language import locale_in, without_locale
from skilldesk.text.words import overlap, stems

# A sketch is so many hashes of four bytes. Each band of it is a key.
_HASHES = 64
_BAND_BYTES = 16
# Each odd multiplier puts 32-bit numbers in another order. Stored sketches depend on them.
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"sketch").digest(4 * _HASHES), "<u4") | 1
# Boilerplate puts hundreds of unlike skills under one key; a true copy shares other keys too.
_MOST_UNDER_A_KEY = 30
_FIXTURE = re.compile(
    r"(?:^|/)[._]*(?:tests?|fixtures?|test-?data|test-fixtures|templates?|examples?|samples?|(?:skill-)?template"
    r"(?:-skill)?)_*/",
    re.IGNORECASE,
)


class _Likeness:
    """What tells whether one candidate is a copy of another."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self.name = frozenset(stems(candidate.name) or [candidate.name])
        self.description = frozenset(stems(candidate.description))
        self.place = _place(candidate)
        self.locale = locale_in(candidate.path)

    def is_copy_of(self, other: "_Likeness") -> bool:
        if self.candidate.digest == other.candidate.digest:
            return True
        if self.candidate.kind != other.candidate.kind:
            return False
        # One is a translation of the other.
        if self.place == other.place and self.locale != other.locale:
            return True
        body = shared_text(self.candidate.sketch, other.candidate.sketch)
        description = overlap(self.description, other.description)
        is_namesake = self.name == other.name
        is_extended = description >= 0.6 and _one_holds_the_other(self.description, other.description)
        if body >= 0.95 and (is_namesake or is_extended):
            return True
        # Siblings made from one template differ in the very word that names them.
        if (self.description ^ other.description) & (self.name ^ other.name):
            return False
        if is_namesake and description >= 0.9:
            return body >= 0.2
        if _one_holds_the_other(self.name, other.name):
            return description >= 0.4 and body >= 0.5
        return description >= 0.9 and body >= 0.8


def _one_holds_the_other(first: frozenset[str], second: frozenset[str]) -> bool:
    return first <= second or second <= first


def sketch_of(body: str) -> bytes:
    """Returns a MinHash of its runs of three words."""
    words = " ".join(body[:200_000].lower().split()).encode(errors="replace").split(b" ")
    hashes = np.zeros(max(3, len(words)), np.uint32)
    hashes[: len(words)] = list(map(zlib.crc32, words))
    runs = hashes[:-2] * _MULTIPLIERS[0] + hashes[1:-1] * _MULTIPLIERS[1] + hashes[2:]
    return bytes(np.outer(_MULTIPLIERS, runs).min(axis=1).astype("<u4"))


def shared_text(first: bytes, second: bytes) -> float:
    """Estimates from two sketches what share of their runs of three words both texts have."""
    return float(np.mean(np.frombuffer(first, np.uint32) == np.frombuffer(second, np.uint32)))


def _place(candidate: Candidate) -> tuple[int, str]:
    """Returns its source and its folder's name, both of which a translation keeps."""
    return candidate.source_id, without_locale(candidate.path) or candidate.name


def _keys(candidate: Candidate) -> list[int]:
    """Returns hashes of which a copy is likely to share one."""
    parts = [b"%d:" % at + candidate.sketch[at : at + _BAND_BYTES] for at in range(0, 4 * _HASHES, _BAND_BYTES)]
    texts = (candidate.digest, f"{slugify(candidate.name)} {candidate.description}", repr(_place(candidate)))
    parts += map(str.encode, texts)
    return [int.from_bytes(hashlib.blake2b(part, digest_size=8).digest(), signed=True) for part in parts]


def assign_groups(session: Session, candidates: Sequence[Candidate]) -> None:
    """Puts each sketched candidate in the group of whatever it copies. Records are never merged."""
    session.exec(delete(CopyKey).where(col(CopyKey.candidate_id).in_([candidate.id for candidate in candidates])))
    keys = {candidate.id: _keys(candidate) for candidate in candidates}
    holders = _holders_of(session, set().union(*keys.values()))
    compared = list(candidates)
    for ids in batches(list(set().union(*holders.values()))):
        compared += session.exec(select(Candidate).where(col(Candidate.id).in_(ids)))
    likeness = {candidate.id: _Likeness(candidate) for candidate in compared}
    rows = []
    for candidate in candidates:
        rivals = {likeness[holder] for key in keys[candidate.id] for holder in holders[key]}
        _join_groups(session, candidate, filter(likeness[candidate.id].is_copy_of, rivals))
        for key in keys[candidate.id]:
            if len(holders[key]) < _MOST_UNDER_A_KEY:
                holders[key].append(candidate.id)
                rows.append({"key": key, "candidate_id": candidate.id})
    if rows:
        session.connection().execute(insert(CopyKey), rows)


def _holders_of(session: Session, keys: set[int]) -> defaultdict[int, list[int]]:
    """Returns the ids of the candidates that are stored under each key."""
    holders = defaultdict(list)
    for some in batches(list(keys)):
        for key, holder in session.exec(select(CopyKey.key, CopyKey.candidate_id).where(col(CopyKey.key).in_(some))):
            holders[key].append(holder)
    return holders


def _join_groups(session: Session, candidate: Candidate, copies: Iterable[_Likeness]) -> None:
    """Makes one group of its own and its copies'. A group is named for its first member, and the oldest name stays."""
    groups = {candidate.copy_group, *(copy.candidate.copy_group for copy in copies)} - {""}
    oldest = min(groups, key=lambda group: int(group[1:]), default=f"g{candidate.id}")
    candidate.copy_group = oldest
    if others := groups - {oldest}:
        session.exec(update(Candidate).where(col(Candidate.copy_group).in_(others)).values(copy_group=oldest))


def is_fixture(path: str) -> bool:
    return _FIXTURE.search(path) is not None
