"""A request that nothing serves, and the waiting candidate that would have."""

import pytest

from skilldesk.registry.publish import live_router
from skilldesk.registry.unserved import UnservedRequests
from tests.support import REQUESTS

pytestmark = pytest.mark.usefixtures("model", "queued")


def test_the_curator_sees_a_count_with_no_prompt_stored(cli, home):
    cli.admit("slides")
    number = cli.waiting("mastodon")["id"]
    request = "post this status about quokkas to Mastodon"
    for _ in range(2):
        assert f"Candidate {number} (mastodon) is waiting" in cli("route", request).err
    assert not cli("route", "what is the capital of Peru?").err
    assert cli.json("insights")["would_serve"] == [{"id": number, "name": "mastodon", "requests": 2}]
    first = cli.json("queue")[0]
    assert first["name"] == "mastodon" and "would have served 2 requests" in first["why"]
    assert not [path for path in home.rglob("*") if path.is_file() and b"quokka" in path.read_bytes()]
    cli.admit("mastodon")
    assert cli.json("insights")["would_serve"] == []


def test_a_waiting_candidate_takes_nothing_from_an_entry(cli, desk):
    cli.admit("slides")
    router = live_router(desk).current()
    unserved = UnservedRequests(desk)
    for request in (REQUESTS["slides"], "skip", REQUESTS["pdf-forms"]):
        unserved.notice(router.route(request), request)
    assert [row.name for row in unserved.count(router)] == ["pdf-forms"]
    assert router.route(REQUESTS["slides"]).picks == ["slides"]
