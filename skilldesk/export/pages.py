"""The export's pages for people, and its XML. Templates escape everything, and control characters are spelt out."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.utils import format_datetime
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from skilldesk.export.clients import ClientFacts
from skilldesk.export.contents import Contents
from skilldesk.protocol.export_format import ExportedEntry, Register
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File
from skilldesk.text.display import Json, visible

CATALOGUE = "index.html"
PAGES = (CATALOGUE, "changelog.html")


@dataclass(frozen=True)
class Way:
    """A command that installs something. The page puts its own address or folder between `start` and `end`."""

    label: str
    start: str
    end: str
    # Claude Code reads a marketplace from a folder, and not over HTTP.
    needs_folder: bool = False


def _ways(register: Register, collection: str) -> list[Way]:
    chosen = f" --collection {collection}" if collection else ""
    trust = f" --trust {shlex.quote(register.key)}" if register.key else ""
    plugin = f"{register.name}-{collection}" if collection else register.name
    return [
        Way("Set this laptop up: every agent, routing and an hourly sync", "skilldesk connect", chosen + trust),
        Way("Only copy the files for Claude Code", "skilldesk sync", f" --agent claude-code{chosen or ' --all'}"),
        Way(
            "As a Claude Code plugin, which revocations do not reach until you update it",
            "claude plugin marketplace add",
            f" && claude plugin install {plugin}@{register.name}",
            needs_folder=True,
        ),
    ]


def _ways_for(entry: ExportedEntry, facts: ClientFacts) -> Iterator[Way]:
    if entry.kind in (Kind.SKILL, Kind.AGENT):
        label = "With skilldesk, in place of your present choice; repeat --name for more"
        yield Way(label, "skilldesk sync", f" --agent claude-code --name {entry.slug}")
    if facts.suits_the_index:
        yield Way("With the skills client, which revocations do not reach", "npx skills add", f" --skill {entry.slug}")


def _spelt_out(value: Json) -> Json:
    return visible(value) if type(value) is str else value


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_spelt_out,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters |= {"rfc822": format_datetime, "urlpath": quote, "visible": visible, "quoted": shlex.quote}
_templates.globals |= {"ways": _ways, "ways_for": _ways_for}


def pages(contents: Contents, url: str) -> Iterator[File]:
    for path in ("README.md", "changelog.html", "feed.xml", "routers/available_skills.xml"):
        template = _templates.get_template(path.rpartition("/")[2])
        text = template.render(register=contents.register, events=contents.events, base=url and f"{url}/")
        yield File(path, text.encode())


def catalogue(register: Register, facts: Mapping[str, ClientFacts], url: str) -> bytes:
    """Apart from the other pages, since only an entry's bytes tell which installers would take it."""
    sections = {name: [e for e in register.entries if name in e.collections] for name in register.collections}
    sections[""] = [entry for entry in register.entries if sections.keys().isdisjoint(entry.collections)]
    template = _templates.get_template(CATALOGUE)
    return template.render(register=register, sections=sections, facts=facts, url=url).encode()
