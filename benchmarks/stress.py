"""The stress tests at full length: python -m benchmarks.stress [kills|histories|laptops|race|workers]..."""

import os
import sys
from collections import Counter
from contextlib import chdir
from unittest.mock import patch

from benchmarks.common import fresh_home, scratch
from tests.fakes.models import FakeClaude
from tests.programs import postgres_cluster
from tests.stress import histories, kills, laptop_histories, race, workers


def kill_at_random(claude, new_database):
    """In rounds, since every check reads all that the trial has made so far."""
    done = Counter()
    for seed in range(10):
        fresh_home(**claude.environment)
        done.update(kills.run(scratch(), 100, seed))
    print("Kills, with every check passed:", dict(done))


def random_histories(claude, new_database):
    done = Counter()
    for seed in range(20):
        fresh_home(SKILLDESK_DATABASE_URL=new_database() if seed % 2 else "")
        done += histories.run(scratch(), seed, 200)
    print("Steps in 20 histories, with every check passed:", dict(done))


def laptops(claude, new_database):
    fresh_home()
    done = Counter()
    for seed in range(10):
        folder = scratch()
        (folder / "user").mkdir()
        with patch.dict(os.environ, HOME=str(folder / "user")), chdir(folder):
            done += laptop_histories.run(folder, seed, 100)
    print("Steps in 10 histories of a desk and a laptop, with every check passed:", dict(done))


def racing(claude, new_database):
    for name, url in (("SQLite", ""), ("PostgreSQL", new_database())):
        fresh_home(SKILLDESK_DATABASE_URL=url)
        print(f"8 processes on {name}:", race.run(scratch(), 200))


def four_workers(claude, new_database):
    claude.delay, times = 3, []
    for count in (1, 4):
        fresh_home(SKILLDESK_DATABASE_URL=new_database(), **claude.environment)
        seconds, verdicts = workers.run(scratch(), claude, count, 320, kill_one=count > 1)
        print(f"{count} at the start: {seconds:.0f} s; candidates by their number of verdicts: {verdicts}")
        times.append(seconds)
    print(f"Four workers, one killed midway: {times[0] / times[1]:.2f}× one; target 3×")


if __name__ == "__main__":
    trials = {
        "kills": kill_at_random,
        "histories": random_histories,
        "laptops": laptops,
        "race": racing,
        "workers": four_workers,
    }
    with FakeClaude() as claude, postgres_cluster() as new_database:
        for name in sys.argv[1:] or trials:
            trials[name](claude, new_database)
