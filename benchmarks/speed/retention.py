"""A year of candidates under retention: python -m benchmarks.speed.retention [SCALE]

Real corpus skills, each made different, are taken in and examined as a crawl would. To finish in minutes, the daily
number and `retention.keep_waiting` are both divided by SCALE, and the size is multiplied by it.
"""

import random
import sys
from dataclasses import replace
from datetime import timedelta

from sqlmodel import update

from benchmarks.common import corpus, fresh_home
from skilldesk.health.retention import delete_expired
from skilldesk.judge.prepare import prepare
from skilldesk.queue.intake import take_in
from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_folders
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Candidate, Source, now

A_DAY, DAYS_A_STEP, STEPS = 2000, 5, 73


def main(scale):
    fresh_home()
    desk, chance = open_desk(), random.Random(1)
    real = [item.snapshot for item in read_folders("", [corpus()], Limits()).items]
    settings = desk.settings.retention.model_copy(
        update={"keep_waiting": desk.settings.retention.keep_waiting // scale}
    )
    start, empty, largest = now(), desk.home.database.stat().st_size, 0

    def different(number):
        skill = chance.choice(real)
        files = [replace(file, data=file.data + b"\n%d\n" % number) for file in skill.files]
        return replace(skill, path=f"skills/{skill.name}-{number}/SKILL.md", files=files, version=f"{number:064x}")

    for step in range(STEPS):
        today, count = start + timedelta(step * DAYS_A_STEP), A_DAY * DAYS_A_STEP // scale
        with desk.db.write() as session:
            session.add(source := Source(key=str(step), kind="git", location=str(step), standing="discovered"))
            session.flush()
            take_in(session, source.id, [different(step * count + number) for number in range(count)])
            session.exec(update(Candidate).where(Candidate.source_id == source.id).values(first_seen=today))
        prepare(desk)
        delete_expired(desk.db, settings, today)
        with desk.db.engine.connect() as connection:
            pages, size = (
                connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("page_count", "page_size")
            )
        largest = max(largest, pages * size - empty)
    print(f"{STEPS * count:,} candidates: at most {largest / 1e6:.1f} MB")
    print(f"At full scale: {largest * scale / 1e9:.2f} GB; target 1.5")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
