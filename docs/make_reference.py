"""Write docs/reference.md from the code: python docs/make_reference.py"""

import inspect
import json
import re
from pathlib import Path

import typer

from skilldesk.cli.main import HELP_GROUPS, app
from skilldesk.judge.rules.rulebook import rulebook
from skilldesk.settings.load import Settings
from skilldesk.skills.findings import Finding

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Reference

This page is generated from the code by `python docs/make_reference.py`. It lists the [commands](#commands), the
[settings](#settings) and the [findings](#findings)."""
SETTINGS = """## Settings

Settings are in `skilldesk.toml` in `SKILLDESK_HOME`. A variable such as `SKILLDESK_JUDGE_DAILY_BUDGET_USD`
overrides the file, and takes a list or a table as JSON. Restart `up`, `serve` and `worker` after a change. Keys
and tokens come only from [the environment](security.md#credentials)."""


def table(headings, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [headings, *rows]]
    return "\n".join([f"| {lines[0]} |", "|---" * len(headings) + "|", *(f"| {line} |" for line in lines[1:])])


def spelling(parameter):
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name).upper() + ("..." if parameter.nargs == -1 else "")
        return name if parameter.required else f"[{name}]"
    value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    return " / ".join(parameter.opts + parameter.secondary_opts) + value


def about_command(name, command):
    yield f"#### `skilldesk {name}`"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        yield re.sub(r"^Example: (.*)", r"Example: `\1`", paragraph)
    rows = [(f"`{spelling(one)}`", one.help or "") for one in command.params if not one.hidden]
    if rows:
        yield table(("Argument or option", "Meaning"), rows)
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from about_command(f"{name} {inner}", subcommand)


def settings_table(prefix, kind, values):
    """A setting's meaning is the comment above its field."""
    source = inspect.getsource(kind)
    rows = []
    for name, value in values.items():
        comment = re.search(rf"((?:^    # .*\n)+)    {name}: ", source, re.MULTILINE)
        assert comment, f"{prefix}{name} has no comment to say what it means"
        default = "" if value in (None, "", [], {}) else f"`{json.dumps(value)}`"
        rows.append((f"`{prefix}{name}`", default, " ".join(comment[1].replace("    # ", "").split())))
    return table(("Setting", "Default", "Meaning"), rows)


def about_settings():
    defaults = Settings(home=Path())
    values = defaults.model_dump(mode="json", exclude={"home"})
    sections = {name: value for name, value in values.items() if isinstance(value, dict)}
    yield SETTINGS
    yield settings_table("", Settings, {name: value for name, value in values.items() if name not in sections})
    for name, section in sections.items():
        kind = type(getattr(defaults, name))
        yield f"### {name}"
        if f'"""{kind.__doc__}"""' in inspect.getsource(kind):
            yield kind.__doc__
        yield settings_table(f"{name}.", kind, section)


def reference():
    commands = typer.main.get_command(app).commands
    parts = [OPENING, "## Commands"]
    for heading, names in HELP_GROUPS.items():
        parts.append(f"### {heading}")
        for name in names.split():
            parts += about_command(name, commands[name])
    parts += about_settings()
    rules = [(f"`{name}`", Finding(name, rule.severity, "").label, rule.why) for name, rule in rulebook().items()]
    parts += ["## Findings", "A mild case of a rule may be only a note.", table(("Rule", "Kind", "Why"), rules)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
