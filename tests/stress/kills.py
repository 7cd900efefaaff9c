"""SIGKILL at random moments of each command, then a check of the promises."""

import json
import os
import random
import shutil
import sys
import time
from collections import Counter

from skilldesk.cli.main import run as run_command
from skilldesk.crawler.crawl import crawl_named
from skilldesk.health import doctor
from skilldesk.judge.prepare import prepare
from skilldesk.laptop.state.verify import verify
from skilldesk.queue.listing import Filter, search
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.entries import decision_log, list_entries
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.skills.files import digest_of_hashes
from skilldesk.skills.hashes import on_disk
from skilldesk.store.desk import open_desk
from tests.programs import forking
from tests.support import GitRepository, files_in, skill, write

STAGES = ("crawl", "judge", "admit", "revoke", "reindex", "export", "sync", "sync a revocation", "sync a fork")
# Not the export's, and never to be moved.
KEPT = {"README.md": "Ours", ".git/HEAD": "ref: refs/heads/main"}
SKILLS = 12


def run_command_in(arguments, environment, output, started):
    os.environ.clear()
    os.environ.update(environment)
    with open(output, "w", buffering=1) as sys.stdout, open(f"{output}.err", "w") as sys.stderr:  # noqa: PTH123
        sys.argv = ["skilldesk", *map(str, arguments)]
        started.send(True)
        run_command()


def held_in(laptop):
    return {path: data for path, data in files_in(laptop).items() if not path.startswith(".")}


class Trial:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.desk = folder, random.Random(seed), open_desk()
        self.upstream, self.version = GitRepository(folder / "upstream"), 0
        self.context = forking()
        self.acknowledged = []
        self.export, self.laptop = write(folder / "export", KEPT), folder / "laptop"
        self.settings = {"SKILLDESK_EXPORT_FOLDER": str(self.export)}
        # A laptop whose limit the entry `large` is over, so that every sync fails in part.
        self.limited = {"SKILLDESK_LIMITS_SKILL_BYTES": "5000"}
        self.forked = {"SKILLDESK_HOME": str(folder / "restored"), "SKILLDESK_EXPORT_FOLDER": str(folder / "fork")}

    def set_up(self):
        self.command(["import", write(self.folder, {"large/SKILL.md": skill("large", "x" * 9000)}) / "large", "--yes"])
        self.command(self.arrange("admit"))
        self.command(["backup", self.folder / "backup.db"])
        self.command(["restore", self.folder / "backup.db"], settings=self.forked)
        self.command(self.arrange("sync"))

    def command(self, arguments, kill_after=None, settings=None):
        """Its exit code, which is negative if it was killed, and how long it ran."""
        output, (started, starting) = self.folder / "output", self.context.Pipe(duplex=False)
        is_sync = arguments[0] == "sync"
        environment = os.environ | (settings or (self.limited if is_sync else self.settings))
        process = self.context.Process(target=run_command_in, args=(arguments, environment, output, starting))
        process.start()
        started.recv()
        start = time.monotonic()
        process.join(kill_after or 120)
        process.kill()
        process.join()
        if arguments[0] in ("admit", "revoke") and output.read_text().endswith("\n"):
            self.acknowledged += json.loads(output.read_text())
        said = output.with_suffix(".err").read_text()
        if not (kill_after and process.exitcode == -9):
            assert process.exitcode == is_sync and "Traceback" not in said, said
            assert not is_sync or ("forked" if arguments[1].name == "fork" else "limits.skill_bytes") in said, said
        return process.exitcode, time.monotonic() - start

    def change_upstream(self):
        self.version += 1
        files = {f"s{n}/SKILL.md": skill(f"s{n}", f"Version {self.version}.") for n in range(SKILLS)}
        self.upstream.commit(files | {f"s{n}/notes.md": f"{n} {self.version}" for n in range(SKILLS)})

    def names(self):
        return {row.name for row in list_entries(self.desk.db)} - {"large"}

    def waiting(self):
        return [row.id for row in search(self.desk.db, Filter(states=["waiting"]))[0]]

    def arrange(self, stage):
        """Give the stage something to do, and return its command."""
        if stage in ("crawl", "judge", "admit", "sync") or len(self.names()) < 2:
            self.change_upstream()
            if stage == "crawl":
                return ["crawl", self.upstream.url]
            crawl_named(self.desk, [self.upstream.url])
            if stage == "judge":
                return ["judge"]
            admit = ["admit", *self.waiting(), "--yes", "--json"]
            if stage == "admit":
                return admit
            self.command(admit)
        if stage == "reindex":
            (self.desk.home.index / "current.json").unlink(missing_ok=True)
            return ["route", "s1 records"]
        if stage == "export":
            for path in self.export.glob("skills/*/SKILL.md"):
                shutil.rmtree(path.parent)
            return ["export", self.export]
        if stage == "sync a fork":
            self.version += 1
            self.before = held_in(self.laptop)
            self.command(["edit", "large", "--example", self.version, "--yes"], settings=self.forked)
            return ["sync", self.folder / "fork", "--to", self.laptop]
        if stage != "sync":
            revoke = ["revoke", self.chance.choice(sorted(self.names())), "--yes", "--json"]
            if stage == "revoke":
                return revoke
            self.command(revoke)
        return ["sync", self.export, "--to", self.laptop]

    def check_straight_after_the_kill(self):
        log = decision_log(self.desk.db)
        assert all(DecisionRow.model_validate(decision) in log for decision in self.acknowledged), (
            "an acknowledged decision was lost"
        )
        approved, names = {row.served_digest for row in log}, {row.name for row in list_entries(self.desk.db)}
        assert all((self.export / path).read_text() == text for path, text in KEPT.items()), "a person's file moved"
        for place in (
            self.export / "skills",
            self.export / "plugins/team-skills/skills",
            self.laptop,
            self.desk.home.approved,
        ):
            for path in place.glob("[!.]*"):
                found = on_disk(place, path.name).items()
                digest = digest_of_hashes((p.partition("/")[2], mode == "755", h) for p, (h, mode) in found)
                is_being_removed = place.name == "approved" and not any(
                    row.digest.startswith(path.name) for row in list_entries(self.desk.db)
                )
                assert digest in approved or is_being_removed, f"{path} is not an approved version"
        try:
            routed = LiveRouter(self.desk.home, self.desk.settings.router).current().entries()
        except NoIndex:
            routed = []
        assert all(entry.name in names and entry.digest in approved for entry in routed), "a revoked entry is routed"

    def check_recovery(self, stage, arguments):
        self.command(["route", "s1 records"] if stage in ("admit", "revoke") else arguments)
        if stage in ("crawl", "judge"):
            prepare(self.desk)
            rows = search(self.desk.db, Filter(states=["waiting"]))[0]
            assert sorted(row.name for row in rows) == sorted(f"s{n}" for n in range(SKILLS))
            assert stage == "crawl" or all(row.judged_by.startswith("claude") for row in rows)
        elif stage == "sync a fork":
            assert held_in(self.laptop) == self.before, "a forked history changed the laptop"
        elif stage.startswith("sync"):
            assert (verify(self.laptop), {path.name for path in self.laptop.glob("[!.]*")}) == ([], self.names())
            assert not list(self.folder.glob(".laptop.skilldesk/set-aside/*"))
        else:
            served = {path.stem for path in self.export.rglob("s[0-9]*")}
            assert (verify(self.export), served) == ([], self.names()), "the export differs from the register"
            statuses = {check.name: check.status for check in doctor.examine(self.desk, lambda _: None)}
            assert [statuses[name] for name in ("schema", "hashes", "register", "index")] == ["ok"] * 4


def run(folder, kills, seed=1):
    """Needs a Claude stand-in in the environment. Only kills that stopped a running command are counted."""
    trial, done = Trial(folder, seed), Counter()
    trial.set_up()
    lengths = {stage: trial.command(trial.arrange(stage))[1] for stage in STAGES}
    while done.total() < kills:
        stage = min(STAGES, key=done.__getitem__)
        arguments = trial.arrange(stage)
        code, seconds = trial.command(arguments, kill_after=trial.chance.uniform(0.02, 1) * lengths[stage])
        if code < 0:
            done[stage] += 1
        else:
            lengths[stage] = seconds
        trial.check_straight_after_the_kill()
        trial.check_recovery(stage, arguments)
    return dict(done)
