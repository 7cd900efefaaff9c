"""Which parts of skilldesk this installation has. skilldesk-client lacks the desk, and may lack routing."""

from importlib.util import find_spec
from pathlib import Path

from skilldesk.errors import SkilldeskError

PACKAGE = Path(__file__).parent
HOW_TO_GET_ROUTING = "To get it, run the line in your team's catalogue that names [routing]."


def has_desk() -> bool:
    return (PACKAGE / "store").is_dir()


def distribution() -> str:
    return "skilldesk" if has_desk() else "skilldesk-client"


def client_version() -> str:
    from importlib.metadata import version

    return version(distribution())


def has_routing() -> bool:
    return find_spec("tantivy") is not None


def require_desk(what: str) -> None:
    if not has_desk():
        raise SkilldeskError(
            f"{what} needs the full skilldesk, and this is skilldesk-client. Run it at your team's desk, or "
            "run `uv tool install --force .` in a clone of skilldesk's repository."
        )


def require_routing(what: str) -> None:
    if not has_routing():
        raise SkilldeskError(f"{what} needs skilldesk-client[routing]. {HOW_TO_GET_ROUTING}")


def require_typeahead() -> None:
    if not (has_routing() and find_spec("prompt_toolkit")):
        raise SkilldeskError(
            "`skilldesk typeahead` needs skilldesk-client[routing,typeahead]. Install the client again with the line "
            "in your team's catalogue, and put those two between its brackets."
        )
