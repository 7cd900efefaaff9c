"""The files of revisions, compressed and stored once by content."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from sqlalchemy import CompoundSelect, delete, insert, union
from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.skills.entry import AGENT_FILE, SKILL_FILE
from skilldesk.skills.files import File, digest_of
from skilldesk.store.database import Database
from skilldesk.store.tables import Blob, Candidate, Decision, Patch, RevisionFile

T = TypeVar("T")


def batches(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Split a long list, since a statement takes only so many parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def save_blobs(session: Session, files: Iterable[File]) -> None:
    data = {file.sha256: file.data for file in files}
    for hashes in batches(list(data)):
        stored = set(session.exec(select(Blob.sha256).where(col(Blob.sha256).in_(hashes))))
        rows = [{"sha256": new, "compressed": zlib.compress(data[new], 1)} for new in hashes if new not in stored]
        if rows:
            session.connection().execute(insert(Blob), rows)


def save_revisions(session: Session, revisions: Mapping[str, Sequence[File]]) -> None:
    for digests in batches(list(revisions)):
        stored = set(session.exec(select(RevisionFile.digest).where(col(RevisionFile.digest).in_(digests))))
        new = [digest for digest in digests if digest not in stored]
        save_blobs(session, (file for digest in new for file in revisions[digest]))
        rows = [{"digest": digest, **file_facts(file)} for digest in new for file in revisions[digest]]
        if rows:
            session.connection().execute(insert(RevisionFile), rows)


def file_facts(file: File) -> dict[str, str | int]:
    """Return what is stored of a file besides its bytes."""
    return {"path": file.path, "size": len(file.data), "executable": file.executable, "sha256": file.sha256}


def load_revisions(session: Session, digests: Sequence[str]) -> dict[str, list[File]]:
    """Each revision is checked against its digest. One whose bytes have been pruned is left out."""
    found = defaultdict(list)
    rows = select(RevisionFile.digest, RevisionFile.path, RevisionFile.executable, Blob.compressed).join(Blob)
    for digest, path, executable, compressed in session.exec(rows.where(col(RevisionFile.digest).in_(digests))):
        found[digest].append(File(path, _decompressed(compressed), executable))
    for digest, files in found.items():
        files.sort(key=lambda file: file.path)
        if digest_of(files) != digest:
            raise SkilldeskError(f"The stored bytes of revision {digest[:12]} are damaged. Restore a backup.")
    return dict(found)


def load_revision(session: Session, digest: str) -> list[File]:
    if files := load_revisions(session, [digest]).get(digest):
        return files
    raise SkilldeskError("This revision's files are no longer stored: it was superseded or purged.")


def files_of(db: Database, digest: str) -> list[File]:
    """A superseded revision has no files once its bytes have been pruned."""
    with db.read() as session:
        return load_revisions(session, [digest]).get(digest, [])


def load_main_files(session: Session, digests: Sequence[str]) -> dict[str, bytes]:
    rows = select(RevisionFile.digest, Blob.compressed).join(Blob).where(col(RevisionFile.digest).in_(digests))
    # A skill may hold an AGENT.md of its own, so SKILL.md comes last and wins.
    mains = rows.where(col(RevisionFile.path).in_((AGENT_FILE, SKILL_FILE))).order_by(RevisionFile.path)
    return {digest: _decompressed(compressed) for digest, compressed in session.exec(mains)}


def load_blob(session: Session, sha256: str) -> bytes:
    blob = session.get(Blob, sha256)
    return _decompressed(blob.compressed) if blob else b""


def _decompressed(compressed: bytes) -> bytes:
    try:
        return zlib.decompress(compressed)
    except zlib.error:
        raise SkilldeskError("A stored file is damaged. Run `skilldesk doctor`, and restore a backup.") from None


def drop_unused(session: Session) -> None:
    """Delete the bytes that no unpruned candidate holds, that were never served and that no patch was made against."""
    live = select(Candidate.digest).filter_by(pruned=False)
    _delete_others(session, RevisionFile, "digest", union(live, select(Decision.served_digest), select(Patch.base)))
    licences = select(Candidate.licence_sha256).filter_by(pruned=False)
    _delete_others(session, Blob, "sha256", union(licences, select(RevisionFile.sha256)))


def _delete_others(session: Session, table: type[RevisionFile | Blob], key: str, kept: CompoundSelect[str]) -> None:
    # EXCEPT rather than NOT IN, which PostgreSQL runs in quadratic time on large tables.
    column = getattr(table, key)
    session.exec(delete(table).where(column.in_(select(column).except_(kept.subquery().select()))))
