"""What most commands need. Commands import their work lazily, so that `--help` loads nothing heavy."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from skilldesk.cli.output import tell, working
from skilldesk.errors import SkilldeskError
from skilldesk.store.vocabulary import OPEN_STATES, State

if TYPE_CHECKING:
    from skilldesk.router.live import LiveRouter
    from skilldesk.settings.load import AppSettings, ServerSettings
    from skilldesk.store.desk import Desk


def open_desk() -> "Desk":
    from skilldesk.store.desk import open_desk

    return open_desk()


def candidate_numbers(desk: "Desk", texts: Iterable[str], states: Collection[State] = OPEN_STATES) -> list[int]:
    """Wherever a candidate's number is taken, so is its name."""
    from skilldesk.queue.naming import candidate_number

    with desk.db.read() as session:
        return list(dict.fromkeys(candidate_number(session, text, states) for text in texts))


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
    place.host, place.port = host or place.host, port or place.port
