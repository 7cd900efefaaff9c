"""A stand-in for a desk, which writes a signed export without a database, and a laptop that syncs from it."""

import json
import os
import shutil
from pathlib import Path

from skilldesk.home import default_home
from skilldesk.laptop.hook.laptop_status import daily_warning, read_status
from skilldesk.laptop.sync.resync import resync
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.protocol.export_format import ExportedEntry, ExportedFile, Register, Revoked
from skilldesk.protocol.signature import new_secret, public_key, signed
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File, digest_of
from skilldesk.skills.limits import Limits
from tests.support import DESCRIPTIONS, Script, skill, write

_UNUSED = dict.fromkeys(("source", "path", "commit", "licence", "licence_file", "admitted_at", "reason"), "")


class Publisher:
    """It starts with the five usual skills, of which slides has a script, and the subagent helper."""

    def __init__(self, folder):
        self.folder = folder
        self.source = str(folder)
        self.secret = new_secret()
        self.entries = {}
        self.contents = {}
        self.register = Register(id=os.urandom(8).hex(), name="team", sequence=0, revoked=[], entries=[])
        for name in DESCRIPTIONS:
            self._add(name, {"run.sh": Script()} if name == "slides" else {})
        self._add("helper", {}, Kind.AGENT)
        self.collect("office", "slides", "pdf-forms")

    @property
    def key(self):
        return public_key(self.secret)

    def admit(self, name, others=None):
        self._add(name, others or {})
        self.publish()

    def collect(self, collection, *names):
        """Make these the collection's only members."""
        self.register.collections = sorted({*self.register.collections, collection})
        for name, entry in self.entries.items():
            kept = [other for other in entry.collections if other != collection]
            entry.collections[:] = [*kept, collection] if name in names else kept
        self.publish()

    def revoke(self, *names):
        for name in names:
            self.withdraw(name)
            self.register.revoked.append(Revoked(name=name, slug=name, revoked_at="", reason=""))
        self.publish()

    def withdraw(self, name):
        """Take its present version out, with the next decision."""
        digest = self.entries.pop(name).digest
        self.register.withdrawn[name] = [digest]
        self.register.stamps[digest] = [os.urandom(8).hex()]

    def publish(self):
        """Record one more decision, and write the export."""
        self.register.sequence += 1
        self.register.history.append(os.urandom(8).hex())
        self.register.key = self.key
        self.register.entries = [self.entries[name] for name in sorted(self.entries)]
        for entry in self.register.entries:
            write(self.folder, {path: self.contents[entry.name][file.path] for path, file in entry.located()})
        self.sign(self.document())

    def document(self):
        return self.register.model_dump(mode="json", exclude={"signature"})

    def sign(self, document):
        write(self.folder, {"register.json": signed(json.dumps(document).encode(), self.secret)})

    def _add(self, name, others, kind=Kind.SKILL):
        self.contents[name] = {main_file(kind): skill(name)} | others
        files = [
            File(path, getattr(content, "text", content).encode(), isinstance(content, Script))
            for path, content in self.contents[name].items()
        ]
        self.entries[name] = ExportedEntry(
            name=name,
            slug=name,
            kind=kind,
            description=DESCRIPTIONS.get(name, name),
            digest=digest_of(files),
            upstream_digest=digest_of(files),
            collections=[],
            decision=1,
            files=[
                ExportedFile(path=f.path, sha256=f.sha256, size=len(f.data), mode="755" if f.executable else "644")
                for f in files
            ],
            **_UNUSED,
        )


def sync_to(folder, source="", limits=None, **options):
    return sync(default_home(), str(source), {Kind.SKILL: Path(folder)}, limits or Limits(), SyncOptions(**options))


def resync_all(**options):
    return resync(default_home(), Limits(), SyncOptions(**options))


def held(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*") if path.name != "skilldesk-band")


def warning(project="."):
    home = default_home()
    return daily_warning(home, read_status(home), Path(project))


def as_a_clone(*, with_skills=False):
    for name in (".skills.skilldesk", ".agents.skilldesk", *(() if with_skills else ("skills/slides", "agents"))):
        shutil.rmtree(Path(".claude", name))
    for state in Path(".claude").glob("*/.skilldesk-sync.json"):
        state.unlink()
