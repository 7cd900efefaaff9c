"""What most commands need. Commands import their work lazily, so that `--help` loads nothing heavy."""

from typing import TYPE_CHECKING

from skilldesk.cli.output import tell, working

if TYPE_CHECKING:
    from skilldesk.router.live import LiveRouter
    from skilldesk.settings.load import AppSettings, ServerSettings
    from skilldesk.store.desk import Desk


def open_desk() -> "Desk":
    from skilldesk.store.desk import open_desk

    return open_desk()


def fetch_model(desk: "Desk") -> None:
    from skilldesk.registry.publish import obtain_model

    if problem := obtain_model(desk):
        tell(problem)


def publish(desk: "Desk") -> None:
    from skilldesk.export.folder import refresh_team_export
    from skilldesk.registry.publish import publish

    with working() as progress:
        notices = refresh_team_export(desk, progress) + publish(desk, progress)
    for notice in notices:
        tell(notice)


def current_router(desk: "Desk") -> "LiveRouter":
    from skilldesk.export.folder import refresh_team_export
    from skilldesk.registry.publish import live_router

    fetch_model(desk)
    with working() as progress:
        refresh_team_export(desk, progress)
        return live_router(desk, progress)


def listen_at(place: "AppSettings | ServerSettings", host: str | None, port: int | None) -> None:
    place.host, place.port = host or place.host, port or place.port
