"""The decisions as a log: each with what it changed, in words."""

from collections.abc import Iterator, Sequence

from sqlmodel import Session, col, select

from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.entries import routing_changes
from skilldesk.store.database import Database
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Decision, EntryVersion, RevisionFile
from skilldesk.store.vocabulary import Action
from skilldesk.text.display import first_few

_MOST_NAMED = 10
_REGROUPING = (Action.COLLECTION_ADD, Action.COLLECTION_REMOVE)


class LogRow(DecisionRow):
    # Empty where the action and the name say it all.
    change: str


def log_rows(db: Database, text: str = "", last: int | None = None, *, reads_private: bool = True) -> list[LogRow]:
    """List the newest few that hold every word of the text, oldest first."""
    words = text.lower().split()
    newest = select(Decision).order_by(col(Decision.sequence).desc()).limit(None if words else last)
    found = []
    with db.read() as session:
        for row in with_changes(session, session.exec(newest).all()):
            reason = row.reason if reads_private or row.shares_reason else ""
            searched = f"{row.sequence} {row.who} {row.action} {row.name} {reason} {row.change}".lower()
            if all(word in searched for word in words):
                found.append(row)
    return found[:last][::-1]


def with_changes(session: Session, decisions: Sequence[Decision]) -> list[LogRow]:
    return [LogRow.model_validate(one, update={"change": _change_of(session, one)}) for one in decisions]


def _change_of(session: Session, decision: Decision) -> str:
    if decision.undoes:
        undone = session.get(Decision, decision.undoes)
        what = f" ({undone.action} {undone.name})" if undone else ""
        return f"Undid decision {decision.undoes}{what}."
    if decision.action in _REGROUPING:
        verb = "Added" if decision.action == Action.COLLECTION_ADD else "Took out"
        return f"{verb} {first_few(sorted(decision.entries), _MOST_NAMED)}." if decision.entries else ""
    earlier = {before.skill_id: before for before, _ in decision.entries.values() if before}
    parts: list[str] = []
    for _, after in decision.entries.values():
        if after and after.skill_id in earlier:
            parts += _differences(session, earlier[after.skill_id], after)
        elif after and after.collections:
            parts.append(f"In {', '.join(after.collections)}")
    return "; ".join(parts)


def _differences(session: Session, before: EntryVersion, after: EntryVersion) -> Iterator[str]:
    yield from routing_changes(before, after)
    if before.description != after.description:
        yield "A new description"
    if before.digest != after.digest:
        old, new = (_files(session, version.digest) for version in (before, after))
        yield f"Changed {first_few(sorted({path for path, *_ in old ^ new}), _MOST_NAMED)}"


def _files(session: Session, digest: str) -> set[tuple[str, str, bool]]:
    return {(file.path, file.sha256, file.executable) for file in find_all(session, RevisionFile, digest=digest)}
