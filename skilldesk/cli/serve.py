"""The commands serve and mcp."""

from typing import Annotated

import typer

from skilldesk.cli.context import existing_desk, listen_at, open_desk
from skilldesk.cli.output import Host, Port, tell

app = typer.Typer()


@app.command()
def serve(host: Host = None, port: Port = None) -> None:
    """Serve routing, MCP and the export over HTTP.

    It also takes check-ins and suggestions from laptops.

    It logs who asked for which path, and no query, token or prompt. A body may have 1 MiB. POST /hook reads no
    project or transcript, so send `stack` and `context`. A feed reader sends its token as the password.
    """
    from skilldesk.server.listening import Server

    desk = open_desk()
    listen_at(desk.settings.server, host, port)
    server = Server(desk)
    tell(f"Serving at {server.url}, with MCP at {server.url}/mcp. Ctrl-C stops it.")
    server.run()


@app.command()
def mcp(
    http: Annotated[
        bool, typer.Option("--http", help="Run the whole server, with MCP at /mcp, instead of stdio.")
    ] = False,
    host: Host = None,
    port: Port = None,
) -> None:
    """Serve the register to MCP clients."""
    from skilldesk.server.follower import RegisterFollower
    from skilldesk.server.mcp import mcp_server

    if http or host or port:
        serve(host, port)
        return
    follower = RegisterFollower(existing_desk())
    follower.start()
    mcp_server(follower).run()
