"""Eight processes deciding the same candidates."""

import os

from skilldesk.crawler.crawl import crawl_named
from skilldesk.errors import Conflict
from skilldesk.judge.prepare import prepare
from skilldesk.queue.listing import Filter, search
from skilldesk.registry import decide
from skilldesk.registry.entries import decision_log
from skilldesk.registry.people import Person
from skilldesk.store.desk import open_desk
from tests.programs import forking
from tests.support import skills, write

PROCESSES = 8


def _decide_all(number, environment, seen, start, results):
    os.environ.clear()
    os.environ.update(environment)
    desk, won = open_desk(), 0
    for item in seen:
        start.wait(60)
        try:
            won += len((decide.admit if number % 2 else decide.reject)(desk, Person(f"process {number}"), [item]))
        except Conflict:
            continue
    results.put(won)


def run(folder, candidates):
    desk = open_desk()
    crawl_named(desk, [str(write(folder / "raced", skills(*(f"s{n}" for n in range(candidates)))))])
    prepare(desk)
    seen = [decide.Seen(row.id, row.digest, row.state) for row in search(desk.db, Filter())[0]]
    context = forking()
    start, results = context.Barrier(PROCESSES), context.Queue()
    for number in range(PROCESSES):
        context.Process(target=_decide_all, args=(number, dict(os.environ), seen, start, results), daemon=True).start()
    won = sum(results.get(timeout=300) for _ in range(PROCESSES))
    log = decision_log(desk.db)
    assert [row.sequence for row in log] == list(range(1, len(log) + 1))
    return {
        "candidates": len({row.candidate_id for row in log}),
        "decisions": len(log),
        "acknowledged": won,
        "conflicts": PROCESSES * candidates - won,
    }
