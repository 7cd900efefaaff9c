"""Teammates' suggestions: taking them, crawling them, and saying what became of them. None is ever admitted here."""

import re
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from sqlmodel import col, select

from skilldesk.crawler.addresses import address_of
from skilldesk.crawler.changes import reopen_skipped
from skilldesk.crawler.hosts.git_host import HostStopped
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.reading_once import is_public, read_once
from skilldesk.errors import OverLimit, SkilldeskError
from skilldesk.progress import Progress, quietly
from skilldesk.protocol.suggestion import Proposal
from skilldesk.settings.load import Settings
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.markers import marker, set_marker
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import now
from skilldesk.store.team_tables import Suggestion
from skilldesk.text.display import one_line, storable

# An owner's name has no dot, and a host's has one.
_OWNER_AND_NAME = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+([/@#].*)?", re.ASCII)
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?/.+", re.ASCII)
_MARKER = "suggestions held up"
# How long suggestions wait after a rate limit or an outage.
_RETRY = timedelta(minutes=10)


def web_address(text: str, settings: Settings) -> str:
    """Returns a URL on an allowed host. The disk is never looked at, so not even an error tells of it."""
    text = text.strip().replace("www.github.com/", "github.com/", 1)
    if _OWNER_AND_NAME.fullmatch(text):
        owner, name, rest = re.split(r"/([\w.-]+)", text, maxsplit=1)
        is_folder = rest.startswith("/") and not rest.startswith(("/tree/", "/blob/"))
        text = f"{settings.github.url}/{owner}/{name}{'/tree/HEAD' if is_folder else ''}{rest}"
    elif _BARE_HOST.fullmatch(text):
        text = f"https://{text}"
    hosts = settings.suggestions.hosts
    allowed = [urlsplit(settings.github.url).netloc] if hosts is None else [host.lower() for host in hosts]
    # Read by a pattern of our own, since git and Python could disagree about the host of an odd URL.
    url = re.fullmatch(r"(?i)https?://(?:[\w.-]+@)?([\w.-]+(?::\d+)?)/[^\s\\]+", text)
    if not url:
        raise SkilldeskError("Suggest owner/repo, or the https:// address of a repository or of a skill's folder.")
    if url[1].lower() not in allowed:
        raise SkilldeskError(
            f"Suggestions are taken from {', '.join(allowed) or 'no host'}. The curator can add {url[1]} to "
            "suggestions.hosts."
        )
    address_of(text, settings)
    return text


def suggest(db: Database, settings: Settings, proposal: Proposal, *, is_verified: bool = False) -> int:
    """Returns its number. One that is sent again, as after a lost reply, keeps the first's."""
    address = web_address(proposal.source, settings)
    who = one_line(storable(proposal.by))
    reason = storable(proposal.reason)
    limits = settings.suggestions
    with db.write() as session:
        recent = session.exec(select(Suggestion).where(col(Suggestion.at) > now() - timedelta(1))).all()
        own = [row for row in recent if row.who == who]
        for row in own:
            if (row.address, row.reason) == (address, reason) and not row.problem:
                return row.id
        # Without a token of their own a person can give any name, so the whole team has a limit too.
        for name, count, most in (("each_a_day", len(own), limits.each_a_day), ("a_day", len(recent), limits.a_day)):
            if count >= most:
                raise OverLimit(f"That is over suggestions.{name} ({most}). Try again tomorrow.")
        row = Suggestion(who=who, is_verified=is_verified, address=address, reason=reason)
        session.add(row)
        session.flush()
        return row.id


def crawl_suggested(desk: Desk, progress: Progress = quietly) -> bool:
    """Returns whether any was read. What a rate limit or an outage stops is left for later."""
    with desk.db.read() as session:
        due = session.exec(select(Suggestion).filter_by(source_id=None, problem="", awaits_curator=False)).all()
        held_until = marker(session, _MARKER, dict[str, datetime]).get("until")
    if not due or (held_until and held_until > now()):
        return False
    reopen_skipped(desk.db, desk.settings.limits)
    github = GitHubApi(desk)
    for suggestion in due:
        progress(f"Crawling the suggested {suggestion.address}")
        try:
            _read(desk, github, suggestion, progress)
        except HostStopped:
            with desk.db.write() as session:
                set_marker(session, _MARKER, {"until": now() + _RETRY})
            break
        except (SkilldeskError, OSError) as error:
            with desk.db.write() as session:
                session.get_one(Suggestion, suggestion.id).problem = str(error)
    return True


def _read(desk: Desk, github: GitHubApi, suggestion: Suggestion, progress: Progress) -> None:
    address = address_of(suggestion.address, desk.settings, on_disk=False)
    # One that may be private gets here only once the curator has agreed.
    is_agreed = suggestion.may_be_private
    if not is_agreed and not is_public(desk, address):
        with desk.db.write() as session:
            stored = session.get_one(Suggestion, suggestion.id)
            # Another process may have got here first, and the curator may have agreed since.
            if not stored.may_be_private:
                stored.may_be_private = True
                stored.awaits_curator = True
        return
    source, folder = read_once(desk, github, address, progress, may_use_login=is_agreed)
    with desk.db.write() as session:
        stored = session.get_one(Suggestion, suggestion.id)
        stored.source_id = source.id
        stored.folder = folder
        queue_changed(session)
