"""What most commands need. Commands import their work lazily, so that `--help` loads nothing heavy."""

import atexit
import shutil
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from skilldesk.cli.output import tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.installation import has_desk, require_routing

if TYPE_CHECKING:
    from skilldesk.router.live import LiveRouter
    from skilldesk.router.responder import Responder
    from skilldesk.settings.load import AppSettings, ServerSettings
    from skilldesk.store.desk import Desk
    from skilldesk.store.vocabulary import State


def open_desk() -> "Desk":
    from skilldesk.store.desk import open_desk

    return open_desk()


def existing_desk() -> "Desk":
    """For what would mislead if it came from an empty desk, as a backup from cron without the variables would."""
    from skilldesk.settings.load import load_settings
    from skilldesk.store.desk import desk_exists

    settings = load_settings()
    if not desk_exists(settings):
        place = "that database" if settings.database_url else settings.home
        raise SkilldeskError(f"There is no desk in {place}. Check SKILLDESK_HOME and SKILLDESK_DATABASE_URL.")
    return open_desk()


def desk_or_blank() -> "Desk":
    """For what only reads, or acts on what is there already. With no desk, it is an empty one that is thrown away."""
    from skilldesk.settings.load import load_settings
    from skilldesk.store.desk import desk_exists, open_desk

    settings = load_settings()
    if not desk_exists(settings):
        settings.home = Path(tempfile.mkdtemp())
        settings.database_url = ""
        settings.export.folder = None
        atexit.register(shutil.rmtree, settings.home, ignore_errors=True)
    return open_desk(settings)


def desk_if_any() -> "Desk | None":
    """Return None, and make none, if there is no desk here."""
    if not has_desk():
        return None
    from skilldesk.settings.load import load_settings
    from skilldesk.store.desk import desk_exists

    return open_desk() if desk_exists(load_settings()) else None


def desk_unless_laptop() -> "Desk | None":
    """Return None on the client, and on a machine that is connected to a team's register and has none of its own."""
    if not has_desk():
        return None
    from skilldesk.home import default_home
    from skilldesk.laptop.hook.laptop_status import read_status
    from skilldesk.store.queries import find_one
    from skilldesk.store.tables import Entry

    desk = desk_or_blank()
    with desk.db.read() as session:
        is_laptop = read_status(default_home()).is_connected and not find_one(session, Entry)
    return None if is_laptop else desk


def without_database(collections: list[str]) -> "Responder":
    require_routing("Routing")
    from skilldesk.home import Home
    from skilldesk.laptop.hook.responders import published_or_synced
    from skilldesk.router.live import LiveRouter
    from skilldesk.settings.load import load_settings
    from skilldesk.skills.collections import known_names

    settings = load_settings()
    responder = published_or_synced(LiveRouter(Home(settings.home), settings.router))
    known = {name for entry in responder.router.entries() for name in entry.collections}
    return responder.within(known_names(collections, known))


def candidate_numbers(desk: "Desk", texts: Iterable[str], states: "Collection[State]" = ()) -> list[int]:
    """Wherever a candidate's number is taken, so is its name. With no states, the open ones are meant."""
    from skilldesk.queue.lookup import candidate_number
    from skilldesk.store.vocabulary import OPEN_STATES

    with desk.db.read() as session:
        return list(dict.fromkeys(candidate_number(session, text, states or OPEN_STATES) for text in texts))


def fetch_model(desk: "Desk") -> None:
    from skilldesk.registry.publish import obtain_model

    if problem := obtain_model(desk):
        tell(problem)


def publish(desk: "Desk") -> None:
    """The exports come first, since laptops wait for them. If one fails, the index is still built."""
    from skilldesk.export.folder import refresh_exports
    from skilldesk.export.key import signing_secret
    from skilldesk.registry.publish import publish

    notices = []
    try:
        with working() as progress:
            try:
                refresh_exports(desk, progress)
            finally:
                notices = publish(desk, progress)
        # Made now, so that a backup finds it and need wait for no writer.
        signing_secret(desk.db)
    finally:
        for notice in notices:
            tell(notice)


def tell_not_arrived(desk: "Desk") -> None:
    from skilldesk.export.arrivals import not_arrived

    for place in not_arrived(desk):
        tell(f"{place.detail} {place.fix}")


def current_router(desk: "Desk") -> "LiveRouter":
    from skilldesk.export.folder import refresh_exports
    from skilldesk.registry.publish import live_router

    fetch_model(desk)
    with working() as progress:
        try:
            refresh_exports(desk, progress)
        except SkilldeskError as error:
            tell(str(error))
        return live_router(desk, progress)


def listen_at(place: "AppSettings | ServerSettings", host: str | None, port: int | None) -> None:
    place.host = host or place.host
    place.port = port or place.port
