"""Random histories of a desk and a laptop, with restores and kills, checked against a plain model."""

import copy
import os
import random
import shutil
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from unittest.mock import patch

from skilldesk.home import Home
from skilldesk.laptop.hook.laptop_status import read_status
from skilldesk.registry.entries import list_entries, served_files
from skilldesk.settings.load import load_settings
from skilldesk.store.desk import open_desk
from tests.programs import forking
from tests.stress.kills import run_command_in
from tests.support import GitRepository, files_in, skill, write

NAMES = ("a", "b", "c")
ACTIONS = """admit admit admit revoke revoke undo backup restore export pin commit checkout edit lose_state
sync sync sync sync cut_off""".split()
KILLED_SHARE = 0.25


@dataclass
class DeskModel:
    """Each version's text is new, so a text stands for its bytes."""

    served: dict = field(default_factory=dict)
    # By name, every text that was served since it was last revoked.
    versions: dict = field(default_factory=lambda: defaultdict(set))
    revoked: set = field(default_factory=set)


class History:
    def __init__(self, folder, seed):
        self.folder = folder
        self.chance = random.Random(seed)
        self.context = forking()
        self.done = Counter()
        self.home = folder / "desk-0"
        self.export = folder / "export"
        self.personal = folder / "user/.gemini/skills"
        self.repository = GitRepository(folder / "repository")
        self.model = DeskModel()
        self.last_backup = None
        self.last_revocation = None
        # What a good sync has told the laptop, and nobody has reopened since.
        self.arrived = set()
        # What a laptop may be holding back, since a killed sync may have learnt of it.
        self.ever_revoked = set()
        self.edits = []
        self.step = 0
        self.seconds = {}

    def command(self, home, *arguments, may_kill=False):
        """Its exit code, which is negative if it was killed, and what it said on stderr."""
        output = self.folder / "output"
        environment = os.environ | {"SKILLDESK_HOME": str(home), "SKILLDESK_ROUTER_MODEL": ""}
        started, starting = self.context.Pipe(duplex=False)
        process = self.context.Process(target=run_command_in, args=(arguments, environment, output, starting))
        process.start()
        started.recv()
        start = time.monotonic()
        is_killed = may_kill and self.chance.random() < KILLED_SHARE
        share = self.chance.uniform(0.3, 1)
        process.join(share * self.seconds.get(arguments[0], 0.3) if is_killed else 120)
        process.kill()
        process.join()
        if process.exitcode < 0:
            self.done["kill"] += 1
        else:
            self.seconds[arguments[0]] = time.monotonic() - start
        said = output.with_suffix(".err").read_text()
        assert "Traceback" not in said, said
        return process.exitcode, said

    def curator(self, *arguments, may_kill=False):
        code, said = self.command(self.home, *arguments, may_kill=may_kill)
        if code < 0:
            # Whatever the desk does next catches up.
            code, said = self.command(self.home, "route", "anything")
        assert code == 0, said
        self._observe()

    def laptop(self, *arguments, may_kill=False):
        code, said = self.command(self.folder / "laptop", *arguments, may_kill=may_kill)
        if "--reset" in said:
            code, said = self.command(self.folder / "laptop", *arguments, "--reset")
        return code, said

    def _observe(self):
        """A killed decision may or may not have been made."""
        db = open_desk(load_settings(self.home)).db
        served = {entry.name: served_files(db, entry.name)[1][0].text for entry in list_entries(db)}
        db.engine.dispose()
        for name in self.model.served.keys() - served.keys():
            texts = self.model.versions.pop(name)
            self.model.revoked |= texts
            self.ever_revoked |= texts
            self.last_revocation = (name, texts)
        for name, text in served.items():
            self.model.versions[name].add(text)
        self.model.served = served
        assert self.model.revoked.isdisjoint(served.values())

    def admit(self, *, may_kill=True):
        name = self.chance.choice(NAMES)
        own = write(self.folder / f"own-{name}", {"SKILL.md": skill(name, f"Version {self.step}.")})
        self.last_revocation = None
        self.curator("import", own, "--yes", may_kill=may_kill)

    def revoke(self):
        self.last_revocation = None
        if self.model.served:
            self.curator("revoke", self.chance.choice(sorted(self.model.served)), "--yes", may_kill=True)

    def undo(self):
        if self.last_revocation:
            name, texts = self.last_revocation
            self.last_revocation = None
            self.model.revoked -= texts
            self.model.versions[name] = texts
            self.arrived -= texts
            self.ever_revoked -= texts
            self.curator("undo", "--yes")
            self.done["reopened"] += 1

    def backup(self):
        self.curator("backup", file := self.folder / f"backup-{self.step}.db")
        self.last_backup = (file, copy.deepcopy(self.model))

    def restore(self):
        """Into a new home. Half the time the export is lost too, and only the laptop knows what was revoked since."""
        file, then = self.last_backup
        known = self.model.revoked
        if self.chance.random() < 0.5:
            shutil.rmtree(self.export)
            known = set()
        self.home = self.folder / f"desk-{self.step}"
        self.model = copy.deepcopy(then)
        self.curator("restore", file)
        self.curator("export", self.export)
        self.last_revocation = None
        assert known.isdisjoint(self.model.served.values()), "a restore brought back what its export knew as revoked"

    def export_again(self):
        self.curator("export", self.export, may_kill=True)

    def pin(self):
        self.laptop("sync", self.export, "--pin", "--all", "--yes", may_kill=True)

    def commit(self):
        self.repository.run("add", "-A")
        self.repository.commit_index()

    def checkout(self):
        with suppress(subprocess.CalledProcessError):
            self.repository.run("checkout", "HEAD", "--", ".")

    def edit(self):
        if folders := sorted(self.personal.glob("[!.]*")):
            self.edits.append(f"My note {self.step}".encode())
            (self.chance.choice(folders) / f"note-{self.step}.md").write_bytes(self.edits[-1])

    def lose_state(self):
        folder = self.chance.choice([self.personal, self.repository.folder / ".claude/skills"])
        (folder / ".skilldesk-sync.json").unlink(missing_ok=True)

    def sync(self):
        code, said = self.laptop("resync", may_kill=True)
        if code < 0:
            return
        assert code in (0, 3), said
        self.arrived |= self.model.revoked
        self._check_nothing_revoked_is_loaded()
        for path, text in self._committed().items():
            assert text not in self.arrived or path.removesuffix("/SKILL.md") in said, "git's copy was not named"
            self.done["named in git"] += text in self.arrived
        assert set(self.edits) <= set(files_in(self.folder / "user").values()), "an edit was lost"
        assert set(self.model.served.values()) - self.ever_revoked <= self._texts_in(self.personal), "one never came"
        assert not read_status(Home(self.folder / "laptop")).cut_off
        self.done["good sync"] += 1

    def cut_off(self):
        away = self.export.rename(self.folder / "away")
        code, said = self.laptop("resync")
        away.rename(self.export)
        assert code == 1 and "Revocations are not arriving" in said
        self._check_nothing_revoked_is_loaded()
        with patch("time.time", return_value=time.time() + 25 * 3600):
            assert read_status(Home(self.folder / "laptop")).cut_off

    def _check_nothing_revoked_is_loaded(self):
        for folder in (self.personal, self.repository.folder / ".claude/skills"):
            assert self.arrived.isdisjoint(self._texts_in(folder)), f"{folder} holds what was revoked"

    def _texts_in(self, folder):
        return {file.read_text() for file in folder.glob("*/SKILL.md")}

    def _committed(self):
        paths = self.repository.run("ls-tree", "-r", "--name-only", "HEAD").splitlines()
        return {path: self.repository.run("show", f"HEAD:{path}") for path in paths if path.endswith("SKILL.md")}


def run(folder, seed, steps):
    """HOME must be `folder`/user. It changes the current folder."""
    history = History(folder, seed)
    os.chdir(history.repository.commit({"README.md": "Ours"}).folder)
    history.admit(may_kill=False)
    history.curator("export", history.export)
    history.backup()
    history.laptop("connect", history.export, "--agent", "gemini", "--no-timer", "--yes")
    history.laptop("sync", history.export, "--pin")
    history.commit()
    for history.step in range(1, steps + 1):
        action = history.chance.choice(ACTIONS)
        getattr(history, "export_again" if action == "export" else action)()
        history.done[action] += 1
    return history.done
