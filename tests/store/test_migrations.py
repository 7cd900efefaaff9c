"""What upgrades do to rows that older releases stored."""

import pytest
from sqlalchemy import MetaData, update
from sqlalchemy.exc import IntegrityError
from sqlmodel import select

from skilldesk.store import schema
from skilldesk.store.database import Database
from skilldesk.store.tables import Run, Verdict, now

JUDGE = {"judged_by": "claude", "left": 0, "over_budget": False, "error": ""}


def upgraded(address, table, rows):
    """A database that held these rows at format 10."""
    db = Database(address, 5)
    schema.migrate(db.engine, "0010")
    tables = MetaData()
    tables.reflect(db.engine, only=[table])
    with db.engine.begin() as connection:
        connection.execute(tables.tables[table].insert(), rows)
    schema.migrate(db.engine)
    return db


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def address(request, tmp_path):
    return tmp_path / "old.db" if request.param == "sqlite" else request.getfixturevalue("new_database")()


def test_verdicts_that_were_set_aside_are_marked_without_losing_their_guard(address):
    verdict = Verdict(digest="d", rubric="r", model="m").model_dump(exclude={"id", "is_set_aside"})
    failures = ["it is set aside, since its text alone is turned down. Too long", "it timed out", ""]
    db = upgraded(address, "verdict", [verdict | {"failure": failure} for failure in failures])
    with db.read() as session:
        assert session.exec(select(Verdict.is_set_aside).order_by(Verdict.id)).all() == [True, False, False]
    with pytest.raises(IntegrityError, match="append-only"), db.write() as session:
        session.exec(update(Verdict).values(cost=1))


def test_reports_of_the_first_format_gain_the_later_keys(address):
    local = JUDGE | {"judged_by": "local"}
    capped = JUDGE | {"left": 2, "over_budget": True}
    failed = JUDGE | {"left": 2, "error": "No credit."}
    reports = [{}, {"judge": local}, {"judge": capped}, {"judge": failed}]
    run = {"started": now(), "status": "done", "daily": True, "progress": ""}
    db = upgraded(address, "run", [run | {"report": report} for report in reports])
    with db.read() as session:
        assert session.exec(select(Run.report).order_by(Run.id)).all() == [
            {},
            {"judge": local},
            {"judge": capped | {"model": "claude", "why_left": "The daily cap is reached."}},
            {
                "judge": failed | {"model": "claude", "why_left": "No credit."},
                "errors": [{"stage": "judge", "reason": "No credit."}],
            },
        ]
