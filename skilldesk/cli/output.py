"""Data to stdout, everything else to stderr, and other people's text never as markup or control codes."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from skilldesk.progress import Progress
from skilldesk.skills.text import one_line, visible

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Reason = Annotated[str, typer.Option(help="Why; kept with the decision.", show_default=False)]
MOST_LISTED = 20
_QUIET_SECONDS = 3


def candidate_id(text: str) -> int:
    if not text.isdecimal():
        raise typer.BadParameter("give a candidate's number, which `skilldesk queue --all` lists.")
    return int(text)


def show(text: str = "") -> None:
    print(visible(text))


def tell(text: str) -> None:
    print(one_line(text, 2000), file=sys.stderr, flush=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def show_rows(
    rows: Sequence[dict[str, Any]], columns: Iterable[str], as_json: bool, empty: str, *, whole: bool = False
) -> None:
    """The last column takes what room the terminal has left."""
    if as_json:
        return show_json(rows)
    if not rows:
        return tell(empty)
    import shutil

    from rich.cells import cell_len, set_cell_size

    columns = list(columns)
    cells = [[name.replace("_", " ").upper() for name in columns]]
    cells += [[one_line("" if row.get(name) is None else str(row[name]), 400) for name in columns] for row in rows]
    widths = [max(cell_len(line[column]) for line in cells) for column in range(len(columns) - 1)]
    room = (
        max(30, shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths))
        if sys.stdout.isatty() and not whole
        else 400
    )
    for *first, last in cells:
        print("  ".join([*map(set_cell_size, first, widths), one_line(last, room)]).rstrip())
    return None


def confirm(question: str, details: Iterable[str], yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        tell("This needs confirmation, and there is no terminal to ask on. Add --yes.")
        raise typer.Exit(2)
    for line in details:
        tell(line)
    typer.confirm(question, abort=True, err=True)


def occasionally() -> Progress:
    """For logs, where a line cannot be redrawn."""
    told_at = time.monotonic()

    def progress(text: str) -> None:
        nonlocal told_at
        if time.monotonic() - told_at > _QUIET_SECONDS:
            told_at = time.monotonic()
            tell(text)

    return progress


@contextmanager
def working() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield occasionally()
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(one_line(text)))


Host = Annotated[str | None, typer.Option(help="The address to listen on.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The port to listen on.")]


Replace = Annotated[bool, typer.Option("--replace", help="Replace an entry that has the same name.")]


FolderArgument = Annotated[Path, typer.Argument(metavar="DIR")]
