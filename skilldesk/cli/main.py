"""The command line: its groups of commands, and how it starts and fails."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from skilldesk.cli.output import tell
from skilldesk.errors import SkilldeskError
from skilldesk.installation import client_version, distribution, has_desk, require_desk

HELP_GROUPS = {
    "Start here": "up doctor",
    "Curators, to review": "queue search show updates trial profile want",
    "Curators, to decide": "admit reject snooze reopen revoke checkout edit rollback undo import collection",
    "Curators, to follow the register": "list log export policy fleet people audit insights",
    "Teammates": "connect resync disconnect sync verify hook typeahead suggest check",
    "Anyone who tunes routing": "route cases eval languages",
    "Operators": "run crawl sources judge serve mcp worker key backup restore",
}
# At Python's default, the collector takes a quarter of the time that a command spends importing.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_LAPTOP_MODULES = "connect doctor hook listing policy route suggest sync"
_DESK_MODULES = """audit backup cases check collection decide entries export fleet import_roster judge people profile
queue register run serve sources trial undo"""


class GroupedHelp(TyperGroup):
    """Typer's own groups need rich, which is slow to load."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in HELP_GROUPS.items():
            rows = []
            for name in filter(self.commands.__contains__, names.split()):
                summary = (self.commands[name].help or "").partition("\n")[0]
                rows.append((f"{name:10}", summary))
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        is_known = any(cmd_name in names.split() for names in HELP_GROUPS.values())
        if is_known and cmd_name not in self.commands:
            require_desk(f"`skilldesk {cmd_name}`")
        return super().get_command(ctx, cmd_name)


app = typer.Typer(
    cls=GroupedHelp,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in _LAPTOP_MODULES.split():
    app.add_typer(import_module(f"skilldesk.cli.teammates.{module}").app)
if has_desk():
    for module in _DESK_MODULES.split():
        app.add_typer(import_module(f"skilldesk.cli.{module}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(distribution(), client_version())
        raise typer.Exit


@app.callback()
def skilldesk(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A team's front desk for agent skills. A teammate starts with `connect`, and a curator at the desk with `up`."""
    from skilldesk.network.proxies import exempt_this_machine

    exempt_this_machine()


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Python would otherwise look for garbage on its way out.
    atexit.register(gc.freeze)
    # Windows runs the hourly sync with pythonw, which has no streams.
    for stream, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, stream) is None:
            setattr(sys, stream, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115, PTH123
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
