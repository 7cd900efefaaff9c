"""The command line."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from skilldesk.cli.output import tell
from skilldesk.errors import SkilldeskError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_GROUPS = """run serve sources judge trial profile queue register decide collection import_roster route hook export
sync connect fleet suggest check doctor"""
for group in _GROUPS.split():
    app.add_typer(import_module(f"skilldesk.cli.{group}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"skilldesk {version('skilldesk')}")
        raise typer.Exit


@app.callback()
def skilldesk(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A team's front desk for agent skills. Start with `skilldesk up`, or `skilldesk up --demo`."""
    from skilldesk.network.proxies import exempt_this_machine

    exempt_this_machine()


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        app(prog_name="skilldesk")
    except SkilldeskError as error:
        tell(str(error))
        sys.exit(1)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        tell(f"{error.strerror or error}{place}. Check the path, its permissions and the free space.")
        sys.exit(1)
