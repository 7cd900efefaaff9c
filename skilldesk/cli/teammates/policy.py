"""The command policy."""

import json
from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import desk_if_any
from skilldesk.cli.output import Collections, Json, tell
from skilldesk.errors import SkilldeskError

app = typer.Typer()


@app.command()
def policy(
    source: Annotated[
        str, typer.Argument(help="The team's server, or an export's git URL, URL or folder.", show_default=False)
    ] = "",
    collections: Collections = None,
    as_json: Json = False,
) -> None:
    """Print the managed settings that require the team's plugins.

    They are for Claude Code's administrator. With no source, it is the one that this desk or this laptop knows.

    Over HTTP, Claude Code takes URL/marketplace.json. That file has been validated, but never installed from. A
    policy that is given to Claude Code by a flag cannot be seen by `connect`.

    Example: skilldesk policy git@github.com:acme/team-skills.git --collection web
    """
    from skilldesk.laptop.setup.required_plugins import required_plugins
    from skilldesk.laptop.sync.download import is_web, source_address
    from skilldesk.laptop.sync.team_server import asks_for_a_token, is_own_server, read_team_register, team_source
    from skilldesk.settings.load import load_settings
    from skilldesk.skills.collections import known_names

    settings = load_settings()
    if desk := desk_if_any():
        from skilldesk.export.address import export_address
        from skilldesk.registry.collections import checked_collections

        source = source or export_address(desk)
    source = source_address(source) if source else team_source(settings)
    if not source:
        raise SkilldeskError("Name where agents can fetch the export: its git URL, or the server's https:// address.")
    if desk:
        name = settings.export.name
        chosen = checked_collections(desk.db, collections or [])
        has_token = is_own_server(settings, source)
    else:
        register = read_team_register(settings, source)
        name = register.name
        chosen = known_names(collections or [], register.collections)
        has_token = asks_for_a_token(source)
    print(json.dumps(required_plugins(source, name, chosen, has_token=has_token), indent=2))
    if has_token:
        tell("Each person needs their token as SKILLDESK_TOKEN in the environment that Claude Code starts in.")
    elif desk and is_web(source) and source != settings.export.url:
        tell(f"These settings send no token to {source}. If that is this desk's server, put it in server.url.")
    if Path(source).is_absolute():
        tell(f"Every machine needs {source} at that path. For others, name the export's git URL.")
    if len(chosen) > 1:
        tell("An entry that is in several of these collections will be listed once for each.")
