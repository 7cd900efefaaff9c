"""Naming sources, and keeping the list of them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import delete, func, update
from sqlmodel import Session, col, select

from skilldesk.crawler.github import GitHub, RateLimited, Repository
from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.queue.changes import queue_changed
from skilldesk.settings.load import Settings
from skilldesk.skills.text import storable
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import BlockedOwner, Candidate, Decision, Entry, Skill, Skip, Source, SourceName

_REPOSITORY = re.compile(r"([A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_SCP_STYLE = re.compile(r"\w[\w.-]*@\w[\w.-]*:.+")


class Address(NamedTuple):
    kind: str
    location: str


def without_credentials(text: str) -> str:
    return re.sub(r"(?i)(https?://|(?<=://)(?=[^/@]*:))[^/]*@", r"\1", storable(text))


def address_of(text: str, settings: Settings) -> Address:
    text, home = text.strip(), urlsplit(settings.github.url)
    if not text or not text.isprintable():
        raise SkilldeskError("Name a source as owner/repo, a git URL or a folder.")
    if "://" not in text and os.path.isdir(expanded(text)):  # noqa: PTH112  Path's raises for too long a name.
        return Address("folder", str(expanded(text).resolve()))
    if named := _REPOSITORY.fullmatch(text):
        return Address("github", named[1])
    if _SCP_STYLE.fullmatch(text):
        return Address("git", text.rstrip("/"))
    text = f"{home.scheme}://{text}" if text.lower().startswith((f"{home.netloc}/", f"www.{home.netloc}/")) else text
    if "://" not in text:
        raise SkilldeskError(f"There is no folder at {text}. Name a folder, owner/repo or a git URL.")
    if without_credentials(text) != text:
        raise SkilldeskError("The URL holds a password or token, which would be stored. Use GITHUB_TOKEN or ssh.")
    try:
        url = urlsplit(text)
    except ValueError as error:
        raise SkilldeskError(f"That is not a URL: {error}.") from None
    if url.scheme not in ("http", "https", "ssh", "git", "file") or url.netloc.startswith("-"):
        raise SkilldeskError("A git URL must start with https://, http://, ssh://, git:// or file://.")
    path = "/".join(url.path.removeprefix(home.path).split("/")[1:3])
    is_github = url.scheme.startswith("http") and url.netloc.lower().removeprefix("www.") == home.netloc.lower()
    if is_github and (named := _REPOSITORY.fullmatch(path)):
        return Address("github", named[1])
    return Address("git", f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}")


def key_of(address: Address) -> str:
    return f"{address.kind}:{address.location.removesuffix('.git') if address.kind == 'git' else address.location}"


def named(session: Session, github: GitHub, name: str) -> Source | None:
    """The GitHub source that last had this name."""
    known = session.get(SourceName, f"{github.host}/{name.lower()}")
    return session.get(Source, known.source_id) if known else None


def record_repository(session: Session, github: GitHub, repository: Repository, asked_as: str = "") -> Source:
    """The repository's source, found by id so that a rename keeps it. A new one starts as discovered."""
    key = f"github:{github.host}:{repository.id}"
    source = session.exec(select(Source).where(Source.key == key)).first()
    if source and source.location == repository.name and not asked_as:
        source.archived = repository.archived
        return source
    holder = named(session, github, repository.name) or (named(session, github, asked_as) if asked_as else None)
    if not source and holder and not holder.node_id:
        source = holder
    source = source or Source(key=key, kind="github", location=repository.name, standing="discovered")
    if holder and holder is not source and not source.took_name:
        source.took_name = True
        session.exec(update(Candidate).where(col(Candidate.source_id) == source.id).values(rules=""))
    source.key, source.node_id, source.location = key, repository.node_id, repository.name
    source.archived = repository.archived
    if session.get(BlockedOwner, repository.name.partition("/")[0].lower()):
        source.standing = "blocked"
    session.add(source)
    session.flush()
    for name in {repository.name.lower(), (asked_as or repository.name).lower()}:
        session.merge(SourceName(name=f"{github.host}/{name}", source_id=source.id))
    return source


def watch(desk: Desk, github: GitHub, text: str, *, only_github: bool = False) -> Source:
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
        source.standing = "watched"
    return source


def lookup(session: Session, github: GitHub, address: Address) -> Source | None:
    if address.kind == "github":
        return named(session, github, address.location)
    return session.exec(select(Source).where(Source.key == key_of(address))).first()


def _add(session: Session, github: GitHub, address: Address) -> Source:
    source = Source(key=key_of(address), kind=address.kind, location=address.location, standing="removed")
    session.add(source)
    session.flush()
    if address.kind == "github":
        session.add(SourceName(name=f"{github.host}/{address.location.lower()}", source_id=source.id))
    return source


def find_source(desk: Desk, text: str, *, add: bool = False) -> Source:
    """A source by its name or number. With `add`, one that is not known yet is listed but not followed."""
    github = GitHub(desk)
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


def is_owner(text: str) -> bool:
    return (
        bool(re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}", text, re.ASCII))
        and not text.isdecimal()
        and not Path(text).is_dir()
    )


def sources_named(desk: Desk, text: str) -> list[Source]:
    """One source, or all of a GitHub owner's."""
    if not is_owner(text):
        return [find_source(desk, text)]
    owned = func.lower(Source.location).startswith(f"{text.lower()}/", autoescape=True)
    with desk.db.read() as session:
        if sources := list(session.exec(select(Source).where(Source.kind == "github", owned))):
            return sources
    raise SkilldeskError(f"No source belongs to {text}. `skilldesk sources` lists them.")


def remove(desk: Desk, source_id: int) -> None:
    with desk.db.write() as session:
        session.exec(
            update(Source)
            .where(col(Source.id) == source_id, col(Source.standing) != "blocked")
            .values(standing="removed")
        )


def purge(desk: Desk, source_id: int) -> int:
    """Delete what was never admitted from a source, and return how many revisions. Decisions keep their rows."""
    decisions = select(Decision.sequence).where(Decision.candidate_id == Candidate.id)
    own = col(Candidate.source_id) == source_id
    never_served = ~decisions.where(Decision.served_digest != "").exists()
    with desk.db.write() as session:
        purged = session.exec(delete(Candidate).where(own, ~decisions.exists())).rowcount
        kept = update(Candidate).where(own, never_served, ~col(Candidate.pruned))
        session.exec(kept.where(col(Candidate.state).in_(("waiting", "snoozed"))).values(state="superseded"))
        purged += session.exec(kept.values(pruned=True)).rowcount
        has_candidates = select(Candidate.id).where(Candidate.skill_id == Skill.id).exists()
        session.exec(delete(Skill).where(col(Skill.source_id) == source_id, ~has_candidates))
        session.exec(update(Skill).where(col(Skill.source_id) == source_id).values(version=""))
        session.exec(delete(Skip).where(col(Skip.source_id) == source_id))
        session.exec(update(Source).where(col(Source.id) == source_id).values(head="", fingerprint=""))
        content.drop_unused(session)
        queue_changed(session)
    return purged


def list_sources(desk: Desk) -> list[dict[str, Any]]:
    with desk.db.read() as session:
        skills = dict(
            session.exec(
                select(Skill.source_id, func.count()).where(~col(Skill.gone)).group_by(col(Skill.source_id))
            ).all()
        )
        admitted = dict(
            session.exec(select(Skill.source_id, func.count()).join(Entry).group_by(col(Skill.source_id))).all()
        )
        order = (col(Source.standing).desc(), col(Source.id))
        sources: Sequence[Source] = session.exec(select(Source).where(Source.kind != "import").order_by(*order)).all()
        owners = session.exec(select(BlockedOwner.name)).all()
    fields = {"id", "kind", "standing", "result", "detail", "archived", "checked_at"}
    return [
        {"source": source.location}
        | source.model_dump(mode="json", include=fields)
        | {"skills": skills.get(source.id, 0), "admitted": admitted.get(source.id, 0)}
        for source in sources
    ] + [{"source": owner, "kind": "owner", "standing": "blocked", "result": "", "detail": ""} for owner in owners]
