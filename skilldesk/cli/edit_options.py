"""The options by which `admit` and `edit` change what is served."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skilldesk.cli.output import tell

if TYPE_CHECKING:
    from skilldesk.registry.file_edits import FileEdits
    from skilldesk.store.desk import Desk

Name = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Route it under this name.")]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="Serve it with this description.")]
Repair = Annotated[
    bool | None, typer.Option("--repair/--no-repair", help="Fix front matter that strict clients refuse.")
]
Intents = Annotated[
    list[str] | None, typer.Option("--intent", metavar="NAME", help="Route to it only for this intent; repeatable.")
]
Cost = Annotated[str | None, typer.Option("--cost-class", metavar="CLASS", help="light, medium, heavy or premium.")]
From = Annotated[
    Path | None, typer.Option("--from", metavar="DIR", help="Serve the files as they are in this checkout.")
]
DropPatch = Annotated[bool, typer.Option("--drop-patch", help="Drop the team's changes to its files.")]
Examples = Annotated[
    list[str] | None, typer.Option("--example", metavar="TEXT", help="A request that it is for; repeatable.")
]
Cases = Annotated[
    list[int] | None,
    typer.Option(
        "--example-case", metavar="NUMBER", help="Take this saved case as an example too; it is then exported."
    ),
]


def file_edits_in(desk: "Desk", candidate_id: int, folder: Path | None) -> "FileEdits":
    from skilldesk.registry.checkouts import edits_in

    if not folder:
        return {}
    edits = edits_in(desk, candidate_id, folder)
    for note in edits.notes:
        tell(note)
    return edits.files
