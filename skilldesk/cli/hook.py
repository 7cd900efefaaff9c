"""The commands hook and typeahead."""

from typing import Annotated

import typer

from skilldesk.cli.context import current_router, open_desk
from skilldesk.cli.output import tell

app = typer.Typer()

hook_app = typer.Typer(
    help="The UserPromptSubmit hook: reads the event on stdin and always exits 0. "
    "With --installed it routes over what is on disk, with no register."
)
app.add_typer(hook_app, name="hook")
AgentName = Annotated[str, typer.Option(help="claude-code or codex.")]
Project = Annotated[bool, typer.Option("--project", help="This folder's settings, instead of the user's.")]


@app.command()
def typeahead() -> None:
    """A prompt that shows what would be called while you type. Enter prints it, for piping to an agent."""
    from skilldesk.laptop.terminal_prompt import ask

    desk = open_desk()
    print(ask(current_router(desk), desk.settings.typeahead))


@hook_app.command()
def install(
    agent: AgentName = "claude-code",
    project: Project = False,
    installed: Annotated[bool, typer.Option("--installed", help="Route over what is on disk.")] = False,
) -> None:
    """Add the hook to an agent's settings, keeping all else there."""
    from skilldesk.cli.context import fetch_model
    from skilldesk.laptop import agents, hook_install

    file = agents.settings_file(agent, project)
    hook_install.set_hook(file, hook_install.hook_command(installed))
    # The hook itself never downloads.
    fetch_model(open_desk()) if installed else current_router(open_desk())
    tell(f"The hook is in {file}.{' Trust it in Codex with /hooks.' * (agent == 'codex')}")
    if project:
        tell("It holds this machine's paths, so do not commit that line.")


@hook_app.command()
def uninstall(agent: AgentName = "claude-code", project: Project = False) -> None:
    """Take the hook out of an agent's settings."""
    from skilldesk.laptop import agents, hook_install

    file = agents.settings_file(agent, project)
    tell(f"The hook is out of {file}." if hook_install.set_hook(file, "") else f"There was no hook in {file}.")
