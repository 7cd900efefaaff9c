import zlib
from dataclasses import replace

import pytest
from sqlmodel import update

from skilldesk.health import doctor
from skilldesk.progress import quietly
from skilldesk.registry.publish import publish
from skilldesk.store.tables import Blob, Entry
from tests.support import write


@pytest.fixture
def published(stocked):
    stocked.admit("slides", "mastodon")
    publish(stocked.desk)
    return stocked


def statuses(curator):
    return {check.name: check.status for check in doctor.examine(curator.desk, quietly)}


def test_a_tampered_approved_file_is_written_again(published, home):
    tampered = next(home.glob("approved/*/SKILL.md"))
    write(tampered.parent, {"SKILL.md": "Tampered"})
    assert [statuses(published)["index"] for _ in range(2)] == ["repaired", "ok"]
    assert tampered.read_text().startswith("---")


def test_a_damaged_index_is_rebuilt(published, home):
    words = next(home.glob("index/builds/*/words"))
    words.write_bytes(words.read_bytes().swapcase())
    assert statuses(published)["index"] == "repaired"


def test_an_entry_that_no_decision_made_fails(either_database, published):
    with published.db.write() as session:
        session.exec(update(Entry).values(cost_class="heavy"))
    assert statuses(published)["register"] == "failed"


@pytest.mark.parametrize("compressed", [zlib.compress(b"Other bytes"), b"Not compressed"])
def test_a_damaged_stored_file_fails(stocked, compressed):
    with stocked.db.write() as session:
        session.exec(update(Blob).values(compressed=compressed))
    assert statuses(stocked)["hashes"] == "failed"


def test_a_missing_key_is_noted_with_all_that_it_costs(desk):
    desk.settings.router = replace(desk.settings.router, decider="claude")
    details = {check.name: check.detail for check in doctor._keys(desk)}
    assert details["ANTHROPIC_API_KEY"] == "Not set, so no model reads the skills and Claude cannot decide."
