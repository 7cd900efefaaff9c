"""Listing, finding, removing and purging sources."""

from datetime import datetime
from typing import Literal

from sqlalchemy import delete, func, update
from sqlmodel import Session, SQLModel, col, select

from skilldesk.crawler.addresses import Address, address_of, is_owner, key_of
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.hosts.github_names import last_named
from skilldesk.crawler.owners import set_watched, watched_owners
from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.queue.changes import move_all
from skilldesk.queue.expired import counts_by_source
from skilldesk.queue.lifecycle import StateEvent
from skilldesk.skills.collections import collection_name
from skilldesk.skills.reading.layout import ancestors
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import BlockedOwner, Candidate, Decision, Entry, Skill, Skip, Source, SourceName, now
from skilldesk.store.vocabulary import SourceKind, SourceResult, Standing


class SourceRow(SQLModel):
    """A watched or blocked owner is listed too, with no id."""

    id: int | None = None
    source: str
    ref: str = ""
    folders: list[str] = []
    kind: SourceKind | Literal["owner"]
    standing: Standing
    # Set if it is the team's own.
    collection: str = ""
    result: SourceResult | Literal[""] = ""
    detail: str = ""
    archived: bool = False
    checked_at: datetime | None = None
    skills: int = 0
    admitted: int = 0
    let_go: int = 0

    @property
    def identity(self) -> str:
        """Two sources may have had one name, and an owner has no id."""
        return str(self.id or self.source)

    @property
    def standing_in_words(self) -> str:
        return f"{self.standing}; the team's, for {self.collection}" if self.collection else self.standing


def lookup(session: Session, github: GitHubApi, address: Address) -> Source | None:
    if address.kind == SourceKind.GITHUB and not address.ref:
        return last_named(session, github, address.location)
    spelt = func.lower(Source.location) == f"{address.location}#{address.ref}".lower()
    same = (col(Source.key) == key_of(address)) | (spelt & (col(Source.kind) == SourceKind.GITHUB))
    return session.exec(select(Source).where(same).order_by(col(Source.id).desc())).first()


def find_known(session: Session, github: GitHubApi, address: Address) -> Source | None:
    """With no network, a page's address stands for the longest known ref that starts it, or the default branch."""
    refs = [address.ref, *ancestors(address.ref)] if address.ref_holds_folder else [address.ref]
    for ref in refs:
        if source := lookup(session, github, address._replace(ref=ref)):
            return source
    return None


def add_source(session: Session, github: GitHubApi, address: Address) -> Source:
    """Lists a source without following it."""
    location = f"{address.location}#{address.ref}" if address.ref else address.location
    # A folder that has been imported is the same source, so that its skills are not listed twice.
    imported = session.exec(select(Source).filter_by(kind=SourceKind.IMPORT, location=location)).first()
    source = imported or Source(key="", location=location, standing=Standing.REMOVED)
    source.key = key_of(address)
    source.kind = address.kind
    session.add(source)
    session.flush()
    if address.kind == SourceKind.GITHUB and not address.ref:
        session.add(SourceName(name=f"{github.host}/{address.location.lower()}", source_id=source.id))
    return source


def find_source(desk: Desk, text: str, *, add: bool = False) -> Source:
    """Finds a source by its name or number. With `add`, one that is not known yet is listed but not followed."""
    github = GitHubApi(desk)
    with desk.db.write() as session:
        # A folder that has been deleted can no longer be told from other names by looking at the disk.
        spellings = col(Source.location).in_([text, str(expanded(text.replace("\0", "")).resolve())])
        source = session.exec(select(Source).where(spellings).order_by(col(Source.id).desc())).first()
        if not source and text.isdecimal() and len(text) < 10:
            source = session.get(Source, int(text))
        if not source:
            address = address_of(text, desk.settings)
            source = find_known(session, github, address)
            if not source and add:
                source = add_source(session, github, address._replace(ref="") if address.ref_holds_folder else address)
    if not source:
        raise SkilldeskError(f"{text} is not a source. `skilldesk sources` lists them.")
    return source


def sources_named(desk: Desk, text: str) -> list[Source]:
    """Returns a repository with all of its refs, one source, or all of a GitHub owner's."""
    if not is_owner(text):
        with desk.db.read() as session:
            at_refs = col(Source.location).startswith(f"{text}#", autoescape=True)
            refs = list(session.exec(select(Source).where(at_refs, Source.kind != SourceKind.FOLDER)))
            default_branch = list(session.exec(select(Source).filter_by(location=text)))
        return default_branch + refs if refs else [find_source(desk, text)]
    owned = func.lower(Source.location).startswith(f"{text.lower()}/", autoescape=True)
    with desk.db.read() as session:
        if sources := list(session.exec(select(Source).filter_by(kind=SourceKind.GITHUB).where(owned))):
            return sources
    raise SkilldeskError(f"No source belongs to {text}. `skilldesk sources` lists them.")


def remove(db: Database, source_id: int) -> None:
    with db.write() as session:
        source = session.get_one(Source, source_id)
        if source.standing != Standing.BLOCKED:
            source.standing = Standing.REMOVED
            # One that has never been checked would pass for a source that only a suggestion has named.
            source.checked_at = source.checked_at or now()


def remove_named(desk: Desk, text: str) -> list[str]:
    """Stops following what `sources_named` finds, and an owner's later repositories too. Returns their names."""
    names = []
    with desk.db.write() as session:
        if text.lower() in watched_owners(session):
            set_watched(session, text, is_watched=False)
            names.append(text.lower())
    try:
        named = sources_named(desk, text)
    except SkilldeskError:
        # A watched owner may have no repository left.
        if names:
            return names
        raise
    for source in named:
        remove(desk.db, source.id)
    return names + [source.location for source in named]


def follow_again(db: Database, source_id: int) -> None:
    with db.write() as session:
        source = session.get_one(Source, source_id)
        if source.standing == Standing.REMOVED:
            source.standing = Standing.WATCHED


def set_team_collection(db: Database, source_id: int, typed: str) -> Source:
    """Marks the source as the team's own, with this collection; or with '', as no longer so."""
    with db.write() as session:
        source = session.get_one(Source, source_id)
        was_own = source.is_own
        source.collection = collection_name(typed) if typed else ""
        if source.is_own != was_own:
            # The next crawl reads each skill's author, and the rules look at its licence again.
            source.fingerprint = ""
            session.exec(update(Skill).filter_by(source_id=source_id).values(version=""))
            session.exec(update(Candidate).filter_by(source_id=source_id).values(rules=""))
        queue_changed(session)
    return source


def purge(db: Database, source_id: int) -> int:
    """Deletes what was never admitted from a source, and returns how many revisions. Decisions keep their rows."""
    decisions = select(Decision.sequence).where(Decision.candidate_id == Candidate.id)
    own = col(Candidate.source_id) == source_id
    never_served = ~decisions.where(Decision.served_digest != "").exists()
    with db.write() as session:
        purged = session.exec(delete(Candidate).where(own, ~decisions.exists())).rowcount
        move_all(session, StateEvent.OUTDATE, own, never_served)
        purged += session.exec(
            update(Candidate).where(own, never_served, ~col(Candidate.pruned)).values(pruned=True)
        ).rowcount
        has_candidates = select(Candidate.id).where(Candidate.skill_id == Skill.id).exists()
        session.exec(delete(Skill).filter_by(source_id=source_id).where(~has_candidates))
        session.exec(update(Skill).filter_by(source_id=source_id).values(version=""))
        session.exec(delete(Skip).filter_by(source_id=source_id))
        session.exec(update(Source).filter_by(id=source_id).values(head="", fingerprint=""))
        content.drop_unused(session)
    return purged


def list_sources(db: Database) -> list[SourceRow]:
    counts = select(Skill.source_id, func.count()).group_by(col(Skill.source_id))
    listed = select(Source).where(Source.kind != SourceKind.IMPORT)
    rows = []
    with db.read() as session:
        skills = dict(session.exec(counts.where(~col(Skill.gone))).all())
        admitted = dict(session.exec(counts.join(Entry)).all())
        expired = counts_by_source(session)
        for source in session.exec(listed.order_by(col(Source.standing) == Standing.DISCOVERED, col(Source.id))):
            figures = {
                "source": source.location,
                "skills": skills.get(source.id, 0),
                "admitted": admitted.get(source.id, 0),
                "let_go": expired.get(source.id, 0),
            }
            rows.append(SourceRow.model_validate(source, update=figures))
        for owner in session.exec(select(BlockedOwner.name)):
            rows.append(SourceRow(source=owner, kind="owner", standing=Standing.BLOCKED))
        owners = [SourceRow(source=name, kind="owner", standing=Standing.WATCHED) for name in watched_owners(session)]
    return owners + rows
