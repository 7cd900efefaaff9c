"""Reading a suggested address once, without adding it to the daily crawl."""

from sqlmodel import Session, select

from skilldesk.crawler.addresses import Address
from skilldesk.crawler.changes import note_lower_limits
from skilldesk.crawler.hosts.git_host import GitHost, HostStopped
from skilldesk.crawler.hosts.github import host_of
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.scan import scan
from skilldesk.crawler.sources import find_known
from skilldesk.crawler.watching import locate, source_at
from skilldesk.errors import SkilldeskError
from skilldesk.git.faults import Throttled, Unreachable
from skilldesk.git.refs import refs_of
from skilldesk.progress import Progress
from skilldesk.queue.expired import read_again
from skilldesk.skills.limits import Limits
from skilldesk.skills.reading import layout
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Source
from skilldesk.store.team_tables import Suggestion
from skilldesk.store.vocabulary import SourceKind, Standing


def is_public(desk: Desk, address: Address) -> bool:
    """Asks anonymously, so that a private repository and a missing one look alike."""
    with GitHost(desk).open(Source(key="", kind=address.kind, location=address.location)) as origin:
        # git would otherwise sign in with the .netrc of whoever runs the desk.
        origin.environment["HOME"] = str(origin.folder)
        origin.environment.pop("NETRC", None)
        try:
            refs_of(origin, only_head=True)
        except (Throttled, Unreachable) as error:
            if address.kind == SourceKind.GITHUB:
                raise HostStopped(str(error)) from None
            raise
        except SkilldeskError:
            return False
    return True


def read_once(
    desk: Desk, github: GitHubApi, address: Address, progress: Progress, *, may_use_login: bool
) -> tuple[Source, str]:
    """Queues the skills at an address, and returns their source and folder.

    The source keeps its standing, its folders and its login. A login is used only if the source has one already.
    """
    with desk.db.read() as session:
        existing = find_known(session, github, address)
    place = locate(desk, github, address, with_login=may_use_login and bool(existing and existing.uses_login))
    with desk.db.write() as session:
        source = source_at(session, github, place)
        read_again(session, source)
        # This reading stores a newer commit's skills, so the next crawl must not skip the source as unchanged.
        source.fingerprint = ""
    note_lower_limits(desk.db, desk.settings.limits)
    folder = place.address.folder
    # A copy that is never stored.
    asked = Source(**source.model_dump())
    asked.folders = [folder] if folder else []
    asked.uses_login = place.uses_login
    host = host_of(desk, github, asked)
    if head := host.head(asked):
        with host.tree(asked, head) as tree:
            _check_size(tree.listing, asked, desk.settings.limits)
            scan(desk, asked, tree, {}, progress)
    return source, folder


def _check_size(listing: layout.Listing, source: Source, limits: Limits) -> None:
    count = sum(1 for item in layout.find(listing) if item.is_within(source.folders))
    if count > limits.discovered_skills:
        raise SkilldeskError(
            f"It holds {count:,} skills, more than limits.discovered_skills ({limits.discovered_skills:,}). "
            "Suggest one skill's folder."
        )


def is_only_suggested(session: Session, source: Source) -> bool:
    """Says whether it is unfollowed because only a suggestion has named it, and not because a person stopped it."""
    if source.standing != Standing.REMOVED or source.checked_at:
        return False
    return session.exec(select(Suggestion.id).filter_by(source_id=source.id)).first() is not None
