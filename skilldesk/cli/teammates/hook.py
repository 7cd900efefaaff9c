"""The commands hook, typeahead and local-router."""

from pathlib import Path
from typing import Annotated

import typer

from skilldesk.cli.context import current_router, desk_if_any
from skilldesk.cli.output import Json, show, show_json, tell
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home, default_home
from skilldesk.installation import has_routing, require_routing, require_typeahead

app = typer.Typer()

hook_app = typer.Typer(
    help="Answer an agent's prompt, or install the hook that does.\n\n"
    "As the UserPromptSubmit hook, it reads the event on stdin and always exits 0. "
    "With --installed it routes over what is on disk, with no register."
)
app.add_typer(hook_app, name="hook")
AgentName = Annotated[str, typer.Option(metavar="NAME", help="claude-code or codex.")]
Project = Annotated[bool, typer.Option("--project", help="This folder's settings, instead of the user's.")]
HomeFolder = Annotated[Path | None, typer.Option("--home", metavar="DIR", help="In place of SKILLDESK_HOME.")]


def home_at(folder: Path | None) -> Home:
    return Home(folder.absolute()) if folder else default_home()


@app.command()
def typeahead() -> None:
    """Show the likely skill while you type a prompt.

    Enter prints the prompt, for piping to an agent.
    """
    require_typeahead()
    from skilldesk.laptop.band.terminal_prompt import ask
    from skilldesk.laptop.band.view import Band
    from skilldesk.laptop.hook.caller import Caller, EntrySource
    from skilldesk.laptop.hook.laptop_status import read_status
    from skilldesk.settings.load import load_settings

    home = default_home()
    settings = load_settings()
    if not read_status(home).is_connected and (desk := desk_if_any()):
        current_router(desk)
    caller = Caller(str(Path.cwd()), scope=EntrySource.TEAM_OR_INSTALLED)
    print(ask(Band(home, settings.router, settings.typeahead), caller))


@app.command(hidden=True)
def local_router(folder: HomeFolder = None, foreground: bool = False, as_json: Json = False) -> None:
    """Find or start the router that the band asks."""
    require_routing("The band")
    from skilldesk.laptop.band.plugin import proxy_advice
    from skilldesk.laptop.hook.launching import find_or_start_router
    from skilldesk.laptop.hook.loopback import ask_local_router

    home = home_at(folder)
    if foreground:
        from skilldesk.laptop.band.local_router import run_local_router

        run_local_router(home)
        return
    address = find_or_start_router(home)
    advice = proxy_advice()
    if advice and not address.socket:
        raise SkilldeskError(advice)
    if as_json:
        show_json(address._asdict() | (ask_local_router(home, "/hello", {}) or {}))
    else:
        show(f"The local router is on port {address.port}.")


@hook_app.command()
def install(
    agent: AgentName = "claude-code",
    project: Project = False,
    installed: Annotated[bool, typer.Option("--installed", help="Route over what is on disk.")] = False,
) -> None:
    """Add the hook to an agent's settings, keeping all else there."""
    from skilldesk.laptop.agents import locations
    from skilldesk.laptop.hook.definitions import PROMPT_EVENT, prompt_hook
    from skilldesk.laptop.hook.laptop_status import read_status
    from skilldesk.laptop.hook.launching import lasting_program
    from skilldesk.laptop.setup.agent_settings import OurSettings, hook_command, read_rule, set_ours

    home = default_home()
    file = locations.settings_file(agent, project)
    is_connected = read_status(home).is_connected
    points_to_approved = agent == locations.CLAUDE_CODE and not installed and not is_connected
    command = hook_command(home, lasting_program())
    if installed:
        command.append("--installed")
    set_ours(file, OurSettings(prompt_hook(agent, command), [PROMPT_EVENT], {read_rule(home): points_to_approved}))
    # The hook itself never downloads. Connecting has fetched the model.
    if not is_connected:
        _prepare_routing(has_register=not installed)
    next_step = " Trust it in Codex with /hooks." if agent == locations.CODEX else ""
    tell(f"The hook is in {file}.{next_step}")
    if project:
        tell("It holds this machine's paths, so do not commit that line.")


def _prepare_routing(*, has_register: bool) -> None:
    from skilldesk.settings.load import load_settings

    settings = load_settings()
    if has_register and (desk := desk_if_any()):
        current_router(desk)
        return
    if settings.router.server_url and not has_routing():
        return
    try:
        require_routing("A note from the hook")
        from skilldesk.text.embedder import fetch_model

        fetch_model(settings.router)
    except SkilldeskError as error:
        tell(str(error))


@hook_app.command()
def uninstall(agent: AgentName = "claude-code", project: Project = False) -> None:
    """Take the hook out of an agent's settings."""
    from skilldesk.laptop.agents import locations
    from skilldesk.laptop.hook.definitions import PROMPT_EVENT
    from skilldesk.laptop.setup.agent_settings import OurSettings, read_rule, set_ours

    file = locations.settings_file(agent, project)
    was_there = set_ours(file, OurSettings({}, [PROMPT_EVENT], {read_rule(default_home()): False}))
    tell(f"The hook is out of {file}." if was_there else f"There was no hook in {file}.")
