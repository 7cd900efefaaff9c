"""A fleet against one server: python -m benchmarks.speed.fleet [sqlite|postgres|disks|holdings]..."""

import json
import secrets
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import httpx

from benchmarks.common import fresh_home, ratio, rows, scratch, seconds, skilldesk
from benchmarks.data import data_path
from skilldesk.fleet.check_ins import Sender, take_check_in
from skilldesk.fleet.people import issue_token
from skilldesk.home import Home
from skilldesk.laptop.sync.run import SyncOptions, sync
from skilldesk.laptop.sync.selection import Choice
from skilldesk.protocol.check_in import CheckIn, monday_of
from skilldesk.registry.people import local_user
from skilldesk.skills.entry import Kind
from skilldesk.skills.limits import Limits
from skilldesk.store.desk import open_desk
from tests.programs import postgres_cluster, serving

LAPTOPS, AT_ONCE, COLLECTED = 1000, 45, 10
SIMULATED = 10
UPDATES_A_DAY = 3
HERMES = data_path("routing/hermes")


def register(**variables):
    """The names in the one collection."""
    fresh_home(**variables)
    skilldesk("import", HERMES / "roster.jsonl", "--yes", "--reason", "Trial")
    names = [entry["name"] for entry in skilldesk("list")[:COLLECTED]]
    skilldesk("collection", "add", "web", *names, "--yes")
    return names


def call_with(connection, path, body=None, **headers):
    sent = body and json.dumps(body)
    connection.request("POST" if body else "GET", path, sent, {"Content-Type": "application/json"} | headers)
    reply = connection.getresponse()
    data = reply.read()
    assert reply.status in (200, 304), (path, reply.status, data)
    return reply, data


def crowd(host, laptops):
    """Each makes the requests that `sync` would, but keeps nothing on a disk, and parses each register only once."""
    parsed = {}

    def simulate(laptop):
        call = partial(call_with, Authorization=f"Bearer {laptop['token']}")
        with closing(HTTPConnection(host, timeout=120)) as connection:
            reply, data = call(connection, "/register.json", **{"If-None-Match": laptop["tag"]})
            if reply.status == 200:
                laptop["tag"] = tag = reply.headers["ETag"]
                found = parsed.get(tag) or parsed.setdefault(tag, json.loads(data))
                wanted = [entry for entry in found["entries"] if "web" in entry["collections"]]
                for entry in wanted:
                    for file in [] if entry["name"] in laptop["held"] else entry["files"]:
                        call(connection, f"/skills/{entry['slug']}/{file['path']}")
                laptop |= {"held": {e["name"]: e["digest"][:16] for e in wanted}, "sequence": found["sequence"]}
            picks = {str(monday_of(datetime.now(UTC).date())): dict.fromkeys(laptop["held"], 2)}
            _, answer = call(connection, "/check-in", laptop | {"serial": time.time_ns(), "picks": picks, "token": ""})
            assert json.loads(answer) == {"taken": True}
        return laptop

    with ThreadPoolExecutor(AT_ONCE) as pool:
        return list(pool.map(simulate, laptops))


def thousand(label, **variables):
    names, tasks = register(**variables), cycle(row["task"] for row in rows(HERMES / "typed.jsonl"))
    ids = [secrets.token_hex(16) for _ in range(LAPTOPS)]
    laptops = [{"folder": own, "machine": own, "label": own[:8], "tag": "", "held": {}} for own in ids]
    desk = open_desk()
    for laptop in laptops:
        laptop["token"] = issue_token(desk, local_user(), f"{laptop['label']}@example.com")
    call = partial(call_with, Authorization=f"Bearer {issue_token(desk, local_user(), 'asker@example.com')}")
    with ProcessPoolExecutor(1) as others, serving() as server:
        host = server.url.removeprefix("http://")

        def route_time():
            time.sleep(0.05)
            with closing(HTTPConnection(host, timeout=60)) as connection:
                return seconds(lambda: call(connection, "/route", {"task": next(tasks)}))

        idle = statistics.median([route_time() for _ in range(110)][10:])
        for round_ in ("first syncs", "unchanged", "after a revocation"):
            if round_ == "after a revocation":
                skilldesk("revoke", names[0], "--yes")
            syncing, times, started = others.submit(crowd, host, laptops), [], time.monotonic()
            while not syncing.done():
                times.append(route_time())
            laptops = syncing.result()
            took = f"{LAPTOPS:,} {round_} in {time.monotonic() - started:.0f} s"
            ratio(f"{label}, a route during {took}", statistics.median(times), idle, "3×")
    spread = skilldesk("fleet", names[0])
    assert (spread["gone"], spread["holding"]) == (LAPTOPS, 0), spread


def disks():
    names, place, offline = register(), scratch(), {3, 11, 29}

    def really_sync(number):
        folder, choice = place / f"{number}/skills", Choice(["web"])
        with patch.dict("os.environ", SKILLDESK_FLEET_LABEL=str(number)):
            report = sync(
                Home(folder.with_name("home")), server.url, {Kind.SKILL: folder}, Limits(), SyncOptions(choice)
            )
        assert not report.failed and not report.notices, report

    with serving() as server:
        for number in range(30):
            really_sync(number)
        with patch.object(httpx.Client, "send", autospec=True, side_effect=httpx.Client.send) as send:
            really_sync(0)
        sent = [made.kwargs.get("request") or made.args[1] for made in send.call_args_list]
        print("An unchanged sync:", [(r.method, r.url.path, "If-None-Match" in r.headers) for r in sent])
        skilldesk("revoke", names[0], "--yes")
        for number in set(range(30)) - offline:
            really_sync(number)
    said = {int(row["label"]): row["holds"] != "gone" for row in skilldesk("fleet", names[0])["laptops"]}
    found = {number: Path(place, f"{number}/skills/{names[0]}").exists() for number in range(30)}
    agreeing = sum(said.get(number) == holds for number, holds in found.items())
    print(f"The fleet agrees with {agreeing} of 30 disks; {sum(found.values())} still hold it")


def a_year_of_holdings(label, **variables):
    """Every laptop holds every entry, and each working day three of them are updated.

    Some laptops check in for the whole year, and their rows are then copied for the others.
    """
    register(**variables)
    desk = open_desk()
    held = {entry["name"]: entry["digest"][:16] for entry in skilldesk("list")}
    names = cycle(held)
    start = datetime.now(UTC) - timedelta(365)
    for day in (day for day in range(365) if day % 7 < 5):
        held = held | {next(names): secrets.token_hex(8) for _ in range(UPDATES_A_DAY)}
        for number in range(SIMULATED):
            ids = dict.fromkeys(("folder", "machine"), f"{number:032x}")
            said = CheckIn(**ids, serial=day, label=str(number), sequence=day, held=held)
            with patch("skilldesk.fleet.check_ins.now", return_value=start + timedelta(day)):
                take_check_in(desk.db, said, LAPTOPS, Sender(f"{number}@example.com"))
    with desk.db.write() as session:
        connection = session.connection()
        # In the order of time, as they would have come, since that decides how full the pages are.
        copies = " UNION ALL ".join(f"SELECT {number} AS step" for number in range(SIMULATED, LAPTOPS, SIMULATED))
        connection.exec_driver_sql(
            "INSERT INTO holding SELECT holder_id + step, version_id, since, until "
            f"FROM holding, ({copies}) AS copies ORDER BY since, step"
        )
        count = connection.exec_driver_sql("SELECT count(*) FROM holding").scalar()
    with desk.db.read() as session:
        whole = "SELECT pg_database_size(current_database())"
        if not desk.db.is_postgres:
            whole = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        size = session.connection().exec_driver_sql(whole).scalar()
    print(f"{label}, with a year of {count:,} holdings of {LAPTOPS:,} laptops: {size / 1e6:.0f} MB; target 200 MB")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["sqlite", "postgres", "disks", "holdings"]
    if "sqlite" in wanted:
        thousand("SQLite")
    if "postgres" in wanted:
        with postgres_cluster() as new_database:
            thousand("PostgreSQL", SKILLDESK_DATABASE_URL=new_database())
    if "disks" in wanted:
        disks()
    if "holdings" in wanted:
        a_year_of_holdings("SQLite")
        with postgres_cluster() as new_database:
            a_year_of_holdings("PostgreSQL", SKILLDESK_DATABASE_URL=new_database())
