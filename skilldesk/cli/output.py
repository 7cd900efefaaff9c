"""Data to stdout, everything else to stderr, and other people's text never as markup or control codes."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from skilldesk.progress import Count, Progress
from skilldesk.text.display import one_line, visible

if TYPE_CHECKING:
    from skilldesk.queue.rows import CandidateRow

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why; kept with the decision.", show_default=False)]
ShareReason = Annotated[bool, typer.Option("--share-reason", help="Show the reason to teammates.")]
Collections = Annotated[
    list[str] | None, typer.Option("--collection", metavar="NAME", help="Only this collection; repeatable.")
]
IntoCollections = Annotated[
    list[str] | None, typer.Option("--collection", metavar="NAME", help="Put it in this collection; repeatable.")
]
Host = Annotated[str | None, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")]
Replace = Annotated[bool, typer.Option("--replace", help="Replace an entry that has the same name.")]
EntryName = Annotated[str, typer.Argument(metavar="NAME", help="An entry of the register.")]
# A record, or JSON that may hold records.
Shown = TypeVar("Shown")
MOST_LISTED = 20
_QUIET_SECONDS = 3


def show(text: str = "") -> None:
    print(visible(text))


def tell(text: str) -> None:
    print(one_line(text, 2000), file=sys.stderr, flush=True)


def tell_whole(line: str) -> None:
    """For a line of a diff, whose indentation and end matter."""
    print(visible(line).replace("\n", " "), file=sys.stderr, flush=True)


def show_json(value: Shown) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2 if sys.stdout.isatty() else None))


def show_rows(rows: Sequence[Shown], columns: Sequence[str], as_json: bool, empty: str, *, whole: bool = False) -> None:
    """In a terminal a long line loses its end, so that the first columns, which name the row, are always whole."""
    if as_json:
        return show_json(rows)
    if not rows:
        return tell(empty)
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headings = (Column(name.replace("_", " ").upper(), no_wrap=True) for name in columns)
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        values = (row.get(name) if isinstance(row, dict) else getattr(row, name) for name in columns)
        table.add_row(*(Text(one_line("" if value is None else str(value), 400)) for value in values))
    room = Console().width
    for segments in Console(width=4000).render_lines(table, pad=False):
        line = Text("".join(segment.text for segment in segments).rstrip())
        if sys.stdout.isatty() and not whole:
            line.truncate(room, overflow="ellipsis")
        print(line.plain)
    return None


def show_candidates(rows: Sequence["CandidateRow"], columns: Sequence[str], as_json: bool, empty: str) -> None:
    """A table shows only a model's scores, and has no column for them if it has none."""
    if as_json:
        return show_json(rows)
    if not any(row.is_by_model for row in rows):
        columns = [name for name in columns if name not in ("score", "judged_by")]
    unread = {"score": None, "judged_by": "no model yet"}
    return show_rows([row if row.is_by_model else row.model_copy(update=unread) for row in rows], columns, False, empty)


def confirm(question: str, details: Iterable[str], yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        tell("This needs confirmation, and there is no terminal to ask on. Add --yes.")
        raise typer.Exit(2)
    for line in details:
        tell_whole(line)
    typer.confirm(question, abort=True, err=True)


def occasionally() -> Progress:
    """For logs, where a line cannot be redrawn."""
    told_at = time.monotonic()

    def progress(step: Count | str) -> None:
        nonlocal told_at
        if time.monotonic() - told_at > _QUIET_SECONDS:
            told_at = time.monotonic()
            tell(str(step))

    return progress


@contextmanager
def working() -> Iterator[Progress]:
    """In a terminal, one line with a bar, which is gone when the work ends."""
    if not sys.stderr.isatty():
        yield occasionally()
        return
    import rich.progress
    from rich.console import Console
    from rich.table import Column

    words = rich.progress.TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True))
    console = Console(stderr=True)
    bars = rich.progress.Progress(
        words, rich.progress.BarColumn(24), console=console, transient=True, expand=True, redirect_stdout=False
    )
    counted = bars.add_task("", visible=False)
    uncounted = bars.add_task("", total=None, visible=False)

    def progress(step: Count | str) -> None:
        if isinstance(step, Count):
            bars.update(uncounted, visible=False)
            bars.update(counted, description=one_line(str(step)), completed=step.done, total=step.total, visible=True)
        else:
            bars.update(counted, visible=False)
            bars.update(uncounted, description=one_line(step), visible=True)

    with bars:
        yield progress
