"""The list of sources."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import delete, func, update
from sqlmodel import Session, SQLModel, col, select

from skilldesk.crawler.addresses import Address, address_of, is_owner, key_of
from skilldesk.crawler.hosts.git_host import RateLimited
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.hosts.github_names import named, record_repository
from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.queue.changes import move_all
from skilldesk.queue.lifecycle import Happening
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import BlockedOwner, Candidate, Decision, Entry, Skill, Skip, Source, SourceName
from skilldesk.store.vocabulary import SourceKind, SourceResult, Standing


class SourceRow(SQLModel):
    """A blocked owner is listed too, with no id."""

    id: int | None = None
    source: str
    kind: SourceKind | Literal["owner"]
    standing: Standing
    result: SourceResult | Literal[""] = ""
    detail: str = ""
    archived: bool = False
    checked_at: datetime | None = None
    skills: int = 0
    admitted: int = 0


def watch(desk: Desk, github: GitHubApi, text: str, *, only_github: bool = False) -> Source:
    """`only_github` is for people elsewhere, who must not reach this machine's disk or its network."""
    address = address_of(text, desk.settings)
    if only_github and address.kind != "github":
        raise SkilldeskError("Only GitHub repositories can be added here. Use `skilldesk sources add` for others.")
    repository = None
    if address.kind == "github":
        with desk.db.read() as session:
            known = named(session, github, address.location)
            if session.get(BlockedOwner, owner := address.location.partition("/")[0].lower()):
                raise SkilldeskError(f"Its owner is blocked. Run `skilldesk sources unblock {owner}` first.")
        try:
            repository = github.repository(address.location)
        except RateLimited:
            # git has no such limit, and a first crawl has no earlier identity to protect.
            if known and known.head:
                raise
    with desk.db.write() as session:
        if repository:
            source = record_repository(session, github, repository, address.location)
        else:
            source = lookup(session, github, address) or _add(session, github, address)
        if source.standing == "blocked":
            raise SkilldeskError(f"It is blocked. Run `skilldesk sources unblock {source.location}` first.")
        if source.result == "mirror":
            source.head = source.fingerprint = ""
        source.standing = Standing.WATCHED
    return source


def lookup(session: Session, github: GitHubApi, address: Address) -> Source | None:
    if address.kind == "github":
        return named(session, github, address.location)
    return session.exec(select(Source).where(Source.key == key_of(address))).first()


def _add(session: Session, github: GitHubApi, address: Address) -> Source:
    source = Source(key=key_of(address), kind=address.kind, location=address.location, standing=Standing.REMOVED)
    session.add(source)
    session.flush()
    if address.kind == "github":
        session.add(SourceName(name=f"{github.host}/{address.location.lower()}", source_id=source.id))
    return source


def find_source(desk: Desk, text: str, *, add: bool = False) -> Source:
    """A source by its name or number. With `add`, one that is not known yet is listed but not followed."""
    github = GitHubApi(desk.db, desk.settings.github)
    with desk.db.write() as session:
        # A folder that has been deleted can no longer be told from other names by looking at the disk.
        spellings = col(Source.location).in_([text, str(expanded(text.replace("\0", "")).resolve())])
        source = session.exec(select(Source).where(spellings).order_by(col(Source.id).desc())).first()
        if not source and text.isdecimal() and len(text) < 10:
            source = session.get(Source, int(text))
        if not source:
            address = address_of(text, desk.settings)
            source = lookup(session, github, address) or (_add(session, github, address) if add else None)
    if not source:
        raise SkilldeskError(f"{text} is not a source. `skilldesk sources` lists them.")
    return source


def sources_named(desk: Desk, text: str) -> list[Source]:
    """One source, or all of a GitHub owner's."""
    if not is_owner(text):
        return [find_source(desk, text)]
    owned = func.lower(Source.location).startswith(f"{text.lower()}/", autoescape=True)
    with desk.db.read() as session:
        if sources := list(session.exec(select(Source).where(Source.kind == SourceKind.GITHUB, owned))):
            return sources
    raise SkilldeskError(f"No source belongs to {text}. `skilldesk sources` lists them.")


def remove(db: Database, source_id: int) -> None:
    with db.write() as session:
        session.exec(
            update(Source)
            .where(col(Source.id) == source_id, col(Source.standing) != Standing.BLOCKED)
            .values(standing=Standing.REMOVED)
        )


def purge(db: Database, source_id: int) -> int:
    """Delete what was never admitted from a source, and return how many revisions. Decisions keep their rows."""
    decisions = select(Decision.sequence).where(Decision.candidate_id == Candidate.id)
    own = col(Candidate.source_id) == source_id
    never_served = ~decisions.where(Decision.served_digest != "").exists()
    with db.write() as session:
        purged = session.exec(delete(Candidate).where(own, ~decisions.exists())).rowcount
        move_all(session, Happening.OUTDATE, own, never_served)
        purged += session.exec(
            update(Candidate).where(own, never_served, ~col(Candidate.pruned)).values(pruned=True)
        ).rowcount
        has_candidates = select(Candidate.id).where(Candidate.skill_id == Skill.id).exists()
        session.exec(delete(Skill).where(col(Skill.source_id) == source_id, ~has_candidates))
        session.exec(update(Skill).where(col(Skill.source_id) == source_id).values(version=""))
        session.exec(delete(Skip).where(col(Skip.source_id) == source_id))
        session.exec(update(Source).where(col(Source.id) == source_id).values(head="", fingerprint=""))
        content.drop_unused(session)
    return purged


def list_sources(db: Database) -> list[SourceRow]:
    with db.read() as session:
        skills = dict(
            session.exec(
                select(Skill.source_id, func.count()).where(~col(Skill.gone)).group_by(col(Skill.source_id))
            ).all()
        )
        admitted = dict(
            session.exec(select(Skill.source_id, func.count()).join(Entry).group_by(col(Skill.source_id))).all()
        )
        order = (col(Source.standing).desc(), col(Source.id))
        sources: Sequence[Source] = session.exec(
            select(Source).where(Source.kind != SourceKind.IMPORT).order_by(*order)
        ).all()
        owners = session.exec(select(BlockedOwner.name)).all()
    return [
        SourceRow.model_validate(
            s, update={"source": s.location, "skills": skills.get(s.id, 0), "admitted": admitted.get(s.id, 0)}
        )
        for s in sources
    ] + [SourceRow(source=owner, kind="owner", standing=Standing.BLOCKED) for owner in owners]
