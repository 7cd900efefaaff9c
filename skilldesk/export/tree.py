"""Every file of an export, in the formats that agents, installers and routers read.

Each is known by its hash first, so that a folder writes only what changed and a server holds no skill's bytes.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.export import marketplace
from skilldesk.export.client_wheel import CLIENT_FOLDER, client_digest, client_path, client_wheel
from skilldesk.export.clients import ClientFacts, client_facts, zipped
from skilldesk.export.contents import Selection, read_contents
from skilldesk.export.key import signing_secret
from skilldesk.export.listed import Listed, as_json, made
from skilldesk.export.pages import CATALOGUE, catalogue, pages
from skilldesk.progress import Progress, quietly
from skilldesk.protocol.export_format import EARLIER_FOLDER, REGISTER_FILE, ExportedEntry, json_schema
from skilldesk.protocol.plugins import WEB_MARKETPLACE
from skilldesk.protocol.signature import public_key, signed
from skilldesk.registry.entries import register_version
from skilldesk.router.deciders.jev_criteria import criteria
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, sha256
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.text.display import Json
from skilldesk.text.embedder import model_folder, model_name

# Raise it when the same register would give other files, so that exports are written again.
_FORMAT = 5
WELL_KNOWN = ".well-known/agent-skills"
_ROSTER_FIELDS = ("name", "slug", "kind", "description", "intents", "cost_class", "examples")


@dataclass(frozen=True)
class ExportWarning:
    """What a client would drop or change without saying so."""

    name: str
    warning: str


def _shown_model(options: RouterSettings) -> str:
    """A model in a folder goes by the folder's own name, since the rest of the path is private."""
    folder = expanded(options.model)
    return model_name(replace(options, model=folder.name) if folder.is_absolute() else options)


def made_from(desk: Desk, selection: Selection) -> list[Json]:
    """Return all that an export depends on."""
    with desk.db.read() as session:
        register = register_version(session)
    settings = desk.settings
    model = _shown_model(settings.router) if model_folder(settings.router) else ""
    limits = [sorted(values) for values in vars(selection).values()]
    key = public_key(signing_secret(desk.db))
    return [_FORMAT, *register, settings.export.name, settings.export.url, model, *limits, key, client_digest()]


def is_slow_to_list(path: str) -> bool:
    """Whether it depends on every entry's bytes, and so on the model."""
    is_a_listing = path in ("", CATALOGUE, WEB_MARKETPLACE, marketplace.GEMINI_EXTENSION)
    return is_a_listing or path.startswith(("plugins/", ".claude-plugin/", ".well-known/", "routers/"))


class ExportTree:
    def __init__(self, desk: Desk, selection: Selection, progress: Progress = quietly, *, url: str = "") -> None:
        """`url` is where it is served, if that is not export.url."""
        self._url = url or desk.settings.export.url
        self._desk = desk
        self._progress = progress
        self._secret = secret = signing_secret(desk.db)
        with desk.db.read() as session:
            self._contents = read_contents(session, desk.settings.export, selection)
        self.register = register = self._contents.register
        register.key = public_key(secret)
        document = register.model_dump_json(indent=2, exclude={"signature"}).encode() + b"\n"
        self.signed_register = signed(document, secret)
        # What sync reads. Listing it takes no model and no skill's bytes, so neither can hold a revocation back.
        self.for_sync = {REGISTER_FILE: made(self.signed_register)}
        for entry in register.entries:
            self.for_sync |= self._placed(entry)
        for entry in register.earlier:
            self.for_sync |= {f"{EARLIER_FOLDER}/{file.sha256}": Listed(file.sha256) for file in entry.files}

    @cached_property
    def files(self) -> dict[str, Listed]:
        listing = {CATALOGUE: made(catalogue(self.register, self._facts, self._url, self._secret, is_closed=False))}
        return (
            self.for_sync
            | dict(self._for_installers())
            | dict(self._for_plugins())
            | self._client
            | dict(self._for_routers())
            | self._for_people
            | listing
        )

    @cached_property
    def closed_catalogue(self) -> Listed:
        """For a server that asks for a token."""
        return made(catalogue(self.register, self._facts, self._url, self._secret, is_closed=True))

    def find(self, path: str) -> Listed | None:
        if is_slow_to_list(path):
            return self.files.get(path)
        if path.startswith(f"{CLIENT_FOLDER}/"):
            return self._client.get(path)
        if path in self.for_sync or "/" in path:
            return self.for_sync.get(path)
        return self._for_people.get(path)

    @property
    def warnings(self) -> list[ExportWarning]:
        entries = self.register.entries
        return [ExportWarning(entry.name, text) for entry in entries for text in self._facts[entry.slug].warnings]

    def read(self, path: str, listed: Listed) -> File:
        data = self._zipped(listed.members) if listed.members else listed.data
        if data is None:
            with self._desk.db.read() as session:
                if listed.zip_of:
                    data = zipped(content.load_revision(session, listed.zip_of))
                else:
                    data = content.load_blob(session, listed.sha256)
            if sha256(data) != listed.sha256:
                raise SkilldeskError(f"The stored bytes of {path} are damaged. Run `skilldesk doctor`.")
        return File(path, data, listed.mode == "755")

    @cached_property
    def _facts(self) -> dict[str, ClientFacts]:
        return client_facts(self._desk, self.register.entries, self._progress, prune=not self.register.selection)

    @cached_property
    def _client(self) -> dict[str, Listed]:
        return {client_path(self._secret): made(client_wheel().data)}

    def _placed(self, entry: ExportedEntry) -> dict[str, Listed]:
        placed = {path: Listed(file.sha256, file.mode) for path, file in entry.located()}
        if entry.licence_file:
            placed[entry.licence_file] = Listed(self._contents.licence_hashes[entry.slug])
        return placed

    def _for_installers(self) -> Iterator[tuple[str, Listed]]:
        rows = []
        for entry in self.register.entries:
            if entry.kind == Kind.SKILL:
                archive = Listed(self._facts[entry.slug].zip_sha256, zip_of=entry.digest)
                yield f"{WELL_KNOWN}/{entry.slug}.zip", archive
                row = {"name": entry.slug, "type": "archive", "description": entry.description}
                rows.append(row | {"url": f"{entry.slug}.zip", "digest": f"sha256:{archive.sha256}"})
        schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
        yield f"{WELL_KNOWN}/index.json", as_json({"$schema": schema, "skills": rows})

    def _for_plugins(self) -> Iterator[tuple[str, Listed]]:
        register = self.register
        suited = [entry for entry in register.entries if self._facts[entry.slug].suits_a_plugin]
        plugins = marketplace.plugins_of(register, {entry.slug: self._placed(entry) for entry in suited})
        yield from marketplace.for_git(register, plugins)
        if self._url:
            yield from marketplace.for_http(register, plugins, self._url, self._archive)

    def _archive(self, members: Mapping[str, Listed]) -> Listed:
        return Listed(sha256(self._zipped(members)), members=members)

    def _zipped(self, members: Mapping[str, Listed]) -> bytes:
        return zipped(self.read(path, listed) for path, listed in members.items())

    def _for_routers(self) -> Iterator[tuple[str, Listed]]:
        entries = self.register.entries
        roster = []
        vectors = []
        for entry in entries:
            row = {name: getattr(entry, name) for name in _ROSTER_FIELDS}
            row |= {"disable_model_invocation": entry.user_only, "path": entry.main_location}
            roster.append(f"{json.dumps(row)}\n")
            if vector := self._facts[entry.slug].vector:
                # A line each, which git stores as a small change.
                vectors.append(f"\n{json.dumps(entry.name)}: {vector}")
        yield "routers/roster.jsonl", made("".join(roster).encode())
        model = json.dumps(_shown_model(self._desk.settings.router) if vectors else None)
        yield "routers/vectors.json", made(f'{{"model": {model}, "vectors": {{{",".join(vectors)}}}}}\n'.encode())
        yield "routers/jev-criteria.json", as_json(criteria(entry for entry in entries if not entry.user_only))

    @cached_property
    def _for_people(self) -> dict[str, Listed]:
        files = {page.path: made(page.data) for page in pages(self._contents, self._url)}
        # git would otherwise change line ends, and GitHub Pages would hide .well-known and render Markdown.
        files |= {".gitattributes": made(b"* -text\n"), ".nojekyll": made(b"")}
        return files | {"register.schema.json": as_json(json_schema())}


def export_as_zip(desk: Desk) -> bytes:
    tree = ExportTree(desk, Selection())
    return zipped(tree.read(path, listed) for path, listed in tree.files.items())
