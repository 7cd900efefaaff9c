"""SIGKILL at random moments of each command, then a check of the promises."""

import json
import os
import random
import sys
import time
from collections import Counter

from skilldesk.cli.main import run as run_command
from skilldesk.crawler.crawl import crawl_named
from skilldesk.health import doctor
from skilldesk.judge.prepare import prepare
from skilldesk.laptop.verify import on_disk, verify
from skilldesk.queue.listing import Filter, search
from skilldesk.queue.rows import DecisionRow
from skilldesk.registry.entries import decision_log, list_entries
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.skills.files import digest_of_hashes
from skilldesk.store.desk import open_desk
from tests.programs import forking
from tests.support import GitRepository, skill

STAGES = ("crawl", "judge", "admit", "revoke", "reindex", "export", "sync")
SKILLS = 12


def _command(arguments, environment, output, started):
    os.environ.clear()
    os.environ.update(environment)
    with open(output, "w", buffering=1) as sys.stdout, open(f"{output}.err", "w") as sys.stderr:  # noqa: PTH123
        sys.argv = ["skilldesk", *map(str, arguments)]
        started.send(True)
        run_command()


class Trial:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.desk = folder, random.Random(seed), open_desk()
        self.upstream, self.version = GitRepository(folder / "upstream"), 0
        self.context = forking()
        self.acknowledged = []

    def command(self, arguments, kill_after=None):
        """Its exit code, which is negative if it was killed, and how long it ran."""
        output, (started, starting) = self.folder / "output", self.context.Pipe(duplex=False)
        process = self.context.Process(target=_command, args=(arguments, dict(os.environ), output, starting))
        process.start()
        started.recv()
        start = time.monotonic()
        process.join(kill_after or 120)
        process.kill()
        process.join()
        if arguments[0] in ("admit", "revoke") and output.read_text().endswith("\n"):
            self.acknowledged += json.loads(output.read_text())
        assert process.exitcode == 0 or (kill_after and process.exitcode == -9), output.with_suffix(".err").read_text()
        return process.exitcode, time.monotonic() - start

    def change_upstream(self):
        self.version += 1
        files = {f"s{n}/SKILL.md": skill(f"s{n}", f"Version {self.version}.") for n in range(SKILLS)}
        self.upstream.commit(files | {f"s{n}/notes.md": f"{n} {self.version}" for n in range(SKILLS)})

    def waiting(self):
        return [row.id for row in search(self.desk.db, Filter(states=["waiting"]))[0]]

    def arrange(self, stage):
        """Give the stage something to do, and return its command."""
        if stage in ("crawl", "judge", "admit", "sync") or not list_entries(self.desk.db):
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
        if stage == "revoke":
            return ["revoke", list_entries(self.desk.db)[0].name, "--yes", "--json"]
        if stage == "reindex":
            (self.desk.home.index / "current.json").unlink(missing_ok=True)
            return ["route", "s1 records"]
        export = ["export", self.folder / "export"]
        if stage == "export":
            return export
        self.command(export)
        return ["sync", self.folder / "export", "--to", self.folder / "laptop"]

    def check_straight_after_the_kill(self):
        log = decision_log(self.desk.db)
        assert all(DecisionRow.model_validate(decision) in log for decision in self.acknowledged), (
            "an acknowledged decision was lost"
        )
        approved, names = {row.served_digest for row in log}, {row.name for row in list_entries(self.desk.db)}
        for place in (self.folder / "export/skills", self.folder / "laptop", self.desk.home.approved):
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
        elif stage in ("export", "sync"):
            assert verify(self.folder / ("export" if stage == "export" else "laptop")) == []
            assert not list(self.folder.glob(".laptop.skilldesk/set-aside/*"))
        else:
            statuses = {check.name: check.status for check in doctor.examine(self.desk, lambda _: None)}
            assert [statuses[name] for name in ("schema", "hashes", "register", "index")] == ["ok"] * 4


def run(folder, kills, seed=1):
    """Needs a Claude stand-in in the environment. Only kills that stopped a running command are counted."""
    trial, done = Trial(folder, seed), Counter()
    lengths = {stage: trial.command(trial.arrange(stage))[1] for stage in STAGES}
    while done.total() < kills:
        stage = min(STAGES, key=done.__getitem__)
        arguments = trial.arrange(stage)
        code, seconds = trial.command(arguments, kill_after=trial.chance.uniform(0.02, 1) * lengths[stage])
        if code:
            done[stage] += 1
        else:
            lengths[stage] = seconds
        trial.check_straight_after_the_kill()
        trial.check_recovery(stage, arguments)
    return dict(done)
