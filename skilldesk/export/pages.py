"""The export's pages for people, and its XML. Templates escape everything, and control characters are spelt out."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from email.utils import format_datetime
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from skilldesk.export.clients import ClientFacts
from skilldesk.export.connect_line import ConnectLine
from skilldesk.export.contents import Contents
from skilldesk.protocol.export_format import ExportedEntry, Register
from skilldesk.protocol.plugins import WEB_MARKETPLACE, plugin_name
from skilldesk.skills.collections import with_needs
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File
from skilldesk.text.display import Json, visible

CATALOGUE = "index.html"
PAGES = (CATALOGUE, "changelog.html")
# Stand for the export's address and for a source to sync from, which the page fills in if the desk does not know them.
_HERE = "EXPORT_URL"
_SOURCE = "SOURCE"


@dataclass(frozen=True)
class InstallCommand:
    label: str
    line: str
    # It works only where the page is opened from a folder.
    needs_folder: bool = False


@dataclass(frozen=True)
class _Commands:
    register: Register
    signing_secret: str
    url: str
    # Whether the server asks for a token, which only skilldesk's own commands can give.
    is_closed: bool

    @property
    def _source(self) -> str:
        return shlex.quote(self.url) if self.url else _SOURCE

    def for_collection(self, collection: str) -> Iterator[InstallCommand]:
        connect = ConnectLine(self.signing_secret, collection)
        ways = {
            "Set this laptop up, with only uv: every agent, routing and an hourly sync": connect,
            "The same in PowerShell": replace(connect, is_for_powershell=True),
            "The same without routing, at a fifth of the size": replace(connect, has_routing=False),
        }
        yield from (InstallCommand(label, way.text(self.url or _HERE, self._source)) for label, way in ways.items())
        chosen = f"--collection {collection}" if collection else "--all"
        yield InstallCommand(
            "Only copy the files for Claude Code", f"skilldesk sync {self._source} --agent claude-code {chosen}"
        )
        if self.is_closed:
            return
        is_on_the_web = self.url.startswith("https://")
        marketplace = shlex.quote(f"{self.url}/{WEB_MARKETPLACE}") if is_on_the_web else _SOURCE
        plugin = f"{plugin_name(self.register.name, collection)}@{self.register.name}"
        yield InstallCommand(
            "As a Claude Code plugin, which revocations do not reach until you update it",
            f"claude plugin marketplace add {marketplace} && claude plugin install {plugin}",
            needs_folder=not is_on_the_web,
        )

    def for_entry(self, entry: ExportedEntry, for_the_client: list[str]) -> Iterator[InstallCommand]:
        if entry.kind in (Kind.SKILL, Kind.AGENT):
            label = "With skilldesk, in place of your present choice; repeat --name for more"
            yield InstallCommand(label, f"skilldesk sync {self._source} --agent claude-code --name {entry.slug}")
        if entry.slug in for_the_client and not self.is_closed:
            skills = "".join(f" --skill {slug}" for slug in for_the_client)
            label = "With the skills client, which revocations do not reach"
            yield InstallCommand(label, f"npx skills add {self._source}{skills}")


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


def pages(contents: Contents, url: str) -> Iterator[File]:
    for path in ("README.md", "changelog.html", "feed.xml", "routers/available_skills.xml"):
        template = _templates.get_template(path.rpartition("/")[2])
        text = template.render(register=contents.register, events=contents.events, base=url and f"{url}/")
        yield File(path, text.encode())


def catalogue(
    register: Register, facts: Mapping[str, ClientFacts], url: str, signing_secret: str, *, is_closed: bool
) -> bytes:
    """Render it apart from the other pages, since only an entry's bytes tell which installers would take it."""
    sections = {}
    for name in register.collections:
        sections[name] = [entry for entry in register.entries if name in entry.collections]
    sections[""] = [entry for entry in register.entries if sections.keys().isdisjoint(entry.collections)]
    needs = {entry.name: entry.needs for entry in register.entries}
    listed = {entry.name: entry.slug for entry in register.entries if facts[entry.slug].suits_the_index}
    # That client knows nothing of what a skill requires.
    for_the_client = {name: sorted(listed[one] for one in with_needs([name], needs) if one in listed) for name in needs}
    template = _templates.get_template(CATALOGUE)
    commands = _Commands(register, signing_secret, url, is_closed)
    return template.render(
        register=register, sections=sections, for_the_client=for_the_client, commands=commands
    ).encode()


def sign_in_form(wanted: str, app_url: str, problem: str) -> str:
    """It is shown to anyone, so it does not even name the register."""
    template = _templates.get_template("sign_in.html")
    return template.render(register={"name": "skilldesk"}, wanted=wanted, app_url=app_url, problem=problem)
