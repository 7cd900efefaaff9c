"""That cost follows the change: python -m benchmarks.speed.growth [decision|first_sync|crowd]..."""

import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import httpx

from benchmarks.common import fresh_home, ratio, rows, scratch, seconds, skilldesk
from benchmarks.data import data_path
from tests.programs import SKILLDESK, serving

SIZES, LAPTOPS = (200, 2000), 45
ROSTER, CASES = rows(data_path("routing/hermes/roster.jsonl")), rows(data_path("routing/hermes/cases.jsonl"))[:200]


def register_of(size):
    """The variables of a home with an export folder, 200 cases, and the hermes skills over and over."""
    variables = {"SKILLDESK_HOME": str(fresh_home()), "SKILLDESK_EXPORT_FOLDER": str(scratch())}
    os.environ.update(variables)
    # A suffix of punctuation leaves the embedded text as it was, so that setting up takes a minute and not ten.
    marks = str.maketrans("0123456789", "-.+=~!?,;:")
    roster = [
        row | {"name": row["name"] + str(number // len(ROSTER) or "").translate(marks)}
        for number, row in zip(range(size), cycle(ROSTER))
    ]
    for command, lines in ((["import", "--yes", "--reason", "Trial"], roster), (["cases", "add"], CASES)):
        (file := scratch() / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
        subprocess.run([SKILLDESK, *command, file], check=True, capture_output=True)
    return variables


def decisions():
    """Each changes what is served: a revocation, its undoing and an update, in turn."""
    for row in ROSTER:
        yield "revoke", row["name"], "--yes"
        yield "undo", "--yes"
        yield "edit", row["name"], "--description", f"{row['description'][:900]} ({time.time()})", "--yes"


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def decision(homes):
    costs, shares = [[], []], []
    for command in islice(decisions(), 6):
        for own, variables in zip(costs, homes, strict=True):
            os.environ.update(variables)
            export, start, before = Path(variables["SKILLDESK_EXPORT_FOLDER"]), time.time(), children_cpu()
            skilldesk(*command)
            own.append(children_cpu() - before)
        changed = [path.stat().st_ctime >= start for path in export.rglob("*") if path.is_file()]
        shares.append((sum(changed), len(changed)))
    ratio("A decision's CPU at 2,000 entries against 200", *map(statistics.median, costs[::-1]), "1.5×")
    print("It rewrote at most {:,} of {:,} files; target 2%".format(*max(shares)))


def cpu_of(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def first_sync(homes):
    costs = []
    for size, variables in zip(SIZES, homes, strict=True):
        os.environ.update(variables)
        with serving() as server:
            httpx.get(f"{server.url}/health", timeout=60)
            time.sleep(3)
            before = cpu_of(server)
            assert len(skilldesk("sync", server.url, "--to", scratch() / "skills")["installed"]) == size
            costs.append(cpu_of(server) - before)
    ratio("The server's CPU for a first sync of 2,000 entries against 200", *costs[::-1], "12×")


def sync_at_once(url, path, ready, go):
    """The requests of that many syncs. Their hashing, which other machines would do, is left out."""
    os.nice(10)

    def laptop(http):
        for wanted in ("register.json", path):
            http.get(f"{url}/{wanted}").raise_for_status()

    clients = [httpx.Client(timeout=120, verify=False) for _ in range(LAPTOPS)]  # Loading certificates takes long.
    ready.set()
    go.wait()
    with ThreadPoolExecutor(LAPTOPS) as pool:
        list(pool.map(laptop, clients))


def crowd(homes):
    os.environ.update(homes[-1])
    times = {(state, path): [] for state in ("idle", "busy") for path in ("/hook", "/route")}
    tasks, context = cycle(case["task"] for case in CASES), multiprocessing.get_context("fork")
    with serving() as server, httpx.Client(base_url=server.url, timeout=120) as http:

        def ask(state):
            for path, key in (("/hook", "prompt"), ("/route", "task")):
                body = {key: next(tasks)}
                times[state, path].append(seconds(lambda: http.post(path, json=body).raise_for_status()))  # noqa: B023
                time.sleep(0.02)

        http.post("/route", json={"task": next(tasks)})
        for command in islice(decisions(), 6):
            for _ in range(30):
                ask("idle")
            ready, go, path = context.Event(), context.Event(), f"skills/{ROSTER[-1]['name']}/SKILL.md"
            (laptops := context.Process(target=sync_at_once, args=(server.url, path, ready, go))).start()
            ready.wait()
            skilldesk(*command)
            go.set()
            while laptops.is_alive():
                ask("busy")
            assert laptops.exitcode == 0
    for path in ("/hook", "/route"):
        busy, idle = times["busy", path], times["idle", path]
        ratio(
            f"{path} while {LAPTOPS} laptops sync, median of {len(busy)}", *map(statistics.median, (busy, idle)), "3×"
        )
        ratio("  95th percentile", *(statistics.quantiles(own, n=20)[-1] for own in (busy, idle)), "none")
        print(f"  slowest: {max(busy) * 1000:.0f} ms")


if __name__ == "__main__":
    built = [register_of(size) for size in SIZES]
    for name in sys.argv[1:] or ("decision", "first_sync", "crowd"):
        globals()[name](built)
